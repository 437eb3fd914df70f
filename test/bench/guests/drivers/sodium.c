// libsodium's portable code: signatures, key exchange, ciphers, hashes and a password hash.
#include "common.h"

#include <sodium.h>

enum {
    MESSAGE_SIZE = 1 << 16,
    SIGNATURES = 16,
    MESSAGES = 16,
    PASSWORD_MEMORY = 1 << 21
};

static unsigned char message[MESSAGE_SIZE];
static unsigned char sealed[MESSAGE_SIZE + crypto_secretbox_MACBYTES];
static unsigned char key[crypto_hash_sha512_BYTES];
static const unsigned char nonce[crypto_secretbox_NONCEBYTES];

static void require(int status) {
    if (status != 0) {
        abort();
    }
}

// Each step makes the key for the next.
static void use_curves(void) {
    unsigned char public_key[crypto_sign_PUBLICKEYBYTES];
    unsigned char secret_key[crypto_sign_SECRETKEYBYTES];
    unsigned char signature[crypto_sign_BYTES];
    require(crypto_sign_seed_keypair(public_key, secret_key, key));
    require(crypto_sign_detached(signature, NULL, key, sizeof key, secret_key));
    require(crypto_sign_verify_detached(signature, key, sizeof key, public_key));
    require(crypto_scalarmult(key, signature, public_key));
}

static void use_ciphers(void) {
    require(crypto_secretbox_easy(sealed, message, sizeof message, nonce, key));
    require(crypto_generichash(key, sizeof key, sealed, sizeof sealed, NULL, 0));
    require(crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, message, sizeof message, NULL,
                                                      0, NULL, nonce, key));
    require(crypto_hash_sha512(key, sealed, sizeof sealed));
}

static void hash_password(void) {
    char password[sizeof key];
    memcpy(password, key, sizeof key);
    require(crypto_pwhash(key, sizeof key, password, sizeof password, nonce, 2, PASSWORD_MEMORY,
                          crypto_pwhash_ALG_ARGON2ID13));
}

int main(int count, char **arguments) {
    for (int i = 0; i < MESSAGE_SIZE; i++) {
        message[i] = (unsigned char)next_random();
    }
    for (int round = repetitions(count, arguments, 20); round > 0; round--) {
        for (int i = 0; i < SIGNATURES; i++) {
            use_curves();
        }
        for (int i = 0; i < MESSAGES; i++) {
            use_ciphers();
        }
        hash_password();
    }
    report("sodium", mix_bytes(0, key, sizeof key));
    return 0;
}
