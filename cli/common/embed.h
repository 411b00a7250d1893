/* Builds a file into the program. The Makefile must name the file as the object's prerequisite. */
#ifndef CLI_COMMON_EMBED_H
#define CLI_COMMON_EMBED_H

/* Defines `name` as the file's text, for this object file alone. */
#define EMBED_TEXT(name, file)                                                                     \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection");        \
    __attribute__((visibility("hidden"))) extern const char(name)[]

#endif
