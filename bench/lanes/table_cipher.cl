uchar twice(uchar b)
{
    return b << 1 ^ (b & 0x80 ? 0x1b : 0);
}

// Ten rounds in the manner of AES, a byte at a time, on one block for each work-item.
kernel void encrypt(global const uchar *in, global uchar *out, constant uchar *box,
                    constant uchar *keys)
{
    const size_t at = 16 * get_global_id(0);
    uchar state[16], moved[16];
    for (int i = 0; i < 16; i++)
        state[i] = in[at + i];
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 16; i++)
            moved[i] = box[state[5 * i % 16]];
        for (int c = 0; c < 16; c += 4) {
            const uchar all = moved[c] ^ moved[c + 1] ^ moved[c + 2] ^ moved[c + 3];
            for (int r = 0; r < 4; r++) {
                const uchar own = moved[c + r], next = moved[c + (r + 1) % 4];
                state[c + r] = own ^ all ^ twice(own ^ next) ^ keys[16 * round + c + r];
            }
        }
    }
    for (int i = 0; i < 16; i++)
        out[at + i] = state[i];
}

kernel void substitute(global const uchar *in, global uchar *out, global const uchar *box)
{
    const int i = get_global_id(0);
    out[i] = box[in[i]];
}
