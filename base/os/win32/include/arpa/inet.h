/* Winsock has inet_pton. */
#include <ws2tcpip.h>
