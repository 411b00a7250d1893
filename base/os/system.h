/* Names and advice that differ between systems. */
#ifndef BASE_OS_SYSTEM_H
#define BASE_OS_SYSTEM_H

#ifdef _WIN32
#define BY_SYSTEM(on_linux, on_windows) on_windows
#else
#define BY_SYSTEM(on_linux, on_windows) on_linux
#endif

#endif
