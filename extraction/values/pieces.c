/* Cuts text into pieces, and classifies characters. */
#include "extraction/values/pieces.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "base/utf8.h"

enum { TAB_WIDTH = 4, MAX_PIECE_BYTES = 1 << 28 };

int32_t next_character(const char *text, size_t length, size_t *offset) {
    int32_t character = utf8_next(text, length, offset);
    return character < 0 ? 0xFFFD : character;
}

int32_t plain_character(int32_t character) {
    if (character < 0x80)
        return character;
    if (character >= 0xFF01 && character <= 0xFF5E)
        return character - 0xFF01 + '!';
    if (u_isdigit(character))
        return '0' + u_charDigitValue(character);
    if (u_hasBinaryProperty(character, UCHAR_DASH))
        return '-';
    switch (character) {
    case U'´':
    case U'ʼ':
    case U'‘':
    case U'’':
    case 0x066C: /* the Arabic thousands separator */
        return '\'';
    case U'“':
    case U'”':
    case U'„':
        return '"';
    case 0x066B: /* the Arabic decimal separator */
        return '.';
    default:
        return character;
    }
}

static bool is_mark(int32_t character) {
    return character >= 0x300 && (U_GET_GC_MASK(character) & U_GC_M_MASK);
}

static bool stands_alone(int32_t character) {
    if (character < 0x1100)
        return false;
    UErrorCode status = U_ZERO_ERROR;
    UScriptCode script = uscript_getScript(character, &status);
    return script == USCRIPT_HAN || script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA ||
           script == USCRIPT_HANGUL || character == U'ー';
}

static PieceKind kind_of(int32_t character) {
    if (character >= '0' && character <= '9')
        return PIECE_DIGITS;
    if (u_isblank(character))
        return PIECE_SPACE;
    if (u_isUWhiteSpace(character))
        return PIECE_BREAK;
    bool letter = (u_isalpha(character) || is_mark(character)) && !stands_alone(character);
    return letter ? PIECE_WORD : PIECE_SYMBOL;
}

bool is_word_character(int32_t character) {
    PieceKind kind = kind_of(plain_character(character));
    return kind == PIECE_DIGITS || kind == PIECE_WORD;
}

Piece *pieces_cut(const char *text, size_t length, Buffer *storage) {
    const Piece edge = {.start = text};
    for (int i = 1; i < PIECE_MARGIN; i++)
        buffer_add(storage, &edge, sizeof edge);
    Piece piece = edge;
    for (size_t offset = 0; offset < length;) {
        const char *start = text + offset;
        int32_t character = plain_character(next_character(text, length, &offset));
        /* Direction marks and zero-width spaces come along when text is copied. */
        if (character >= 0x80 && u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT))
            continue;
        PieceKind kind = kind_of(character);
        if (kind != piece.kind || kind == PIECE_SYMBOL || start - piece.start > MAX_PIECE_BYTES) {
            buffer_add(storage, &piece, sizeof piece);
            piece = (Piece){.start = start, .first = character, .kind = kind};
        }
        piece.bytes = (uint32_t)(text + offset - piece.start);
        piece.characters += character == '\t' ? TAB_WIDTH : 1;
        if (kind == PIECE_DIGITS && piece.characters <= 9)
            piece.value = piece.value * 10 + (uint32_t)(character - '0');
    }
    buffer_add(storage, &piece, sizeof piece);
    for (int i = 0; i < PIECE_MARGIN; i++)
        buffer_add(storage, &edge, sizeof edge);
    return storage->failed ? NULL : (Piece *)storage->data + PIECE_MARGIN;
}

static int32_t without_accent(int32_t character) {
    if (character < 0x80 || stands_alone(character))
        return character;
    UErrorCode status = U_ZERO_ERROR;
    UChar parts[8];
    int32_t count =
        unorm2_getDecomposition(unorm2_getNFDInstance(&status), character, parts, 8, &status);
    return U_SUCCESS(status) && count > 0 && U16_IS_SINGLE(parts[0]) ? parts[0] : character;
}

bool piece_add_key(const Piece *piece, char key[KEY_SIZE]) {
    size_t used = strlen(key);
    bool blank = piece->kind == PIECE_SPACE || piece->kind == PIECE_BREAK;
    const char *text = blank ? " " : piece->start;
    size_t length = blank ? 1 : piece->bytes;
    if (piece->kind == PIECE_EDGE || used + 2 * length >= KEY_SIZE)
        return false;
    for (size_t offset = 0; offset < length && used + U8_MAX_LENGTH < KEY_SIZE;) {
        int32_t character = plain_character(next_character(text, length, &offset));
        /* The marks of other scripts are vowels, which tell Thai months apart. */
        if ((is_mark(character) && character < 0x370) || u_charType(character) == U_FORMAT_CHAR)
            continue;
        character = u_foldCase(without_accent(character), U_FOLD_CASE_DEFAULT);
        /* Turkish capitals lose the difference between the two i's. */
        if (character == U'ı')
            character = 'i';
        used += utf8_put(key + used, (uint32_t)character);
    }
    key[used] = '\0';
    return true;
}

bool piece_is_word(const Piece *piece, const char *list) {
    char key[KEY_SIZE + 1] = " ";
    if (piece->kind != PIECE_WORD || !piece_add_key(piece, key))
        return false;
    key[strlen(key)] = ' ';
    return strstr(list, key) != NULL;
}
