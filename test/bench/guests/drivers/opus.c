// Opus in fixed point: encodes and decodes made-up sound, as speech and as music.
#include "common.h"

#include <opus.h>

enum {
    RATE = 48000,
    FRAME = RATE / 50,
    CHANNELS = 2,
    FRAMES = 50,
    LONGEST_PACKET = 1500
};

// Two sawtooth waves that change their pitch with each frame, and some noise.
static void write_sound(opus_int16 *samples, int frame) {
    for (int i = 0; i < FRAME * CHANNELS; i++) {
        int time = frame * FRAME + i / CHANNELS;
        int low = time * (20 + frame % 13) % 8192;
        int high = time * (150 + frame % 7 * 20 + i % CHANNELS) % 4096;
        samples[i] = (opus_int16)(low + high + (int)(next_random() % 512) - 6400);
    }
}

static uint64_t transmit(uint64_t hash, int application, int bits_per_second) {
    OpusEncoder *encoder = opus_encoder_create(RATE, CHANNELS, application, NULL);
    OpusDecoder *decoder = opus_decoder_create(RATE, CHANNELS, NULL);
    opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bits_per_second));
    for (int frame = 0; frame < FRAMES; frame++) {
        opus_int16 samples[FRAME * CHANNELS];
        unsigned char packet[LONGEST_PACKET];
        write_sound(samples, frame);
        int size = opus_encode(encoder, samples, FRAME, packet, sizeof packet);
        if (size < 0 || opus_decode(decoder, packet, size, samples, FRAME, 0) != FRAME) {
            abort();
        }
        hash = mix_bytes(hash, samples, sizeof samples);
    }
    opus_encoder_destroy(encoder);
    opus_decoder_destroy(decoder);
    return hash;
}

int main(int count, char **arguments) {
    uint64_t hash = 0;
    for (int round = repetitions(count, arguments, 10); round > 0; round--) {
        hash = transmit(hash, OPUS_APPLICATION_VOIP, 20000);
        hash = transmit(hash, OPUS_APPLICATION_AUDIO, 128000);
    }
    report("opus", hash);
    return 0;
}
