/* Stands in for Nettle's SHA-1 and SHA-256, with Windows's. A context holds the handle of a hash.
 */
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>

#include "base/os/win32/api.h"

static void start(void *context, const wchar_t *name) {
    BCRYPT_ALG_HANDLE algorithm = NULL;
    BCRYPT_HASH_HANDLE hash = NULL;
    if (BCRYPT_SUCCESS(BCryptOpenAlgorithmProvider(&algorithm, name, NULL, 0)))
        BCryptCreateHash(algorithm, &hash, NULL, 0, NULL, 0, 0);
    memcpy(context, (void *[]){hash, algorithm}, 2 * sizeof(void *));
}

static void start_sha1(void *context) {
    start(context, BCRYPT_SHA1_ALGORITHM);
}

static void start_sha256(void *context) {
    start(context, BCRYPT_SHA256_ALGORITHM);
}

static void update(void *context, size_t length, const uint8_t *bytes) {
    BCRYPT_HASH_HANDLE hash;
    memcpy((void *)&hash, context, sizeof hash);
    BCryptHashData(hash, (UCHAR *)bytes, (ULONG)length, 0);
}

/* After any failure the digest is zeros, which match nothing. */
static void finish(void *context, size_t length, uint8_t *digest) {
    void *handles[2];
    memcpy((void *)handles, context, sizeof handles);
    memset(digest, 0, length);
    if (!handles[0])
        return;
    BCryptFinishHash(handles[0], digest, (ULONG)length, 0);
    BCryptDestroyHash(handles[0]);
    BCryptCloseAlgorithmProvider(handles[1], 0);
}

const struct nettle_hash nettle_sha1 = {
    "sha1", sizeof(struct sha1_ctx), SHA1_DIGEST_SIZE, SHA1_BLOCK_SIZE, start_sha1, update, finish};
const struct nettle_hash nettle_sha256 = {"sha256",
                                          sizeof(struct sha256_ctx),
                                          SHA256_DIGEST_SIZE,
                                          SHA256_BLOCK_SIZE,
                                          start_sha256,
                                          update,
                                          finish};

void sha256_init(struct sha256_ctx *context) {
    start_sha256(context);
}

void sha256_update(struct sha256_ctx *context, size_t length, const uint8_t *bytes) {
    update(context, length, bytes);
}

void sha256_digest(struct sha256_ctx *context, size_t length, uint8_t *digest) {
    finish(context, length, digest);
}
