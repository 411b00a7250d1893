/* Builds a file into the program. The Makefile must name the file as the object's prerequisite. */
#ifndef BASE_OS_EMBED_H
#define BASE_OS_EMBED_H

#ifdef _WIN32
#define EMBED_BEGIN ".section .rdata, \"dr\"\n"
#define EMBED_END ".text"
#define EMBED_EXTERN extern
#else
#define EMBED_BEGIN ".pushsection .rodata\n"
#define EMBED_END ".popsection"
#define EMBED_EXTERN __attribute__((visibility("hidden"))) extern
#endif

/* Defines `name` as the file's bytes and `name_end` as a NUL after them, for this object alone. */
#define EMBED(type, name, file)                                                                    \
    __asm__(EMBED_BEGIN ".balign 8\n" #name ": .incbin \"" file "\"\n" #name                       \
                        "_end: .byte 0\n" EMBED_END);                                              \
    EMBED_EXTERN const type(name)[], name##_end[]

#define EMBED_TEXT(name, file) EMBED(char, name, file)

#endif
