//! buffer bytes char[19] = -9..10
//! buffer shorts ushort[19] = 65530..65536 0..13
//! buffer longs long[19]
//! run mix_widths(bytes, shorts, longs) global 19 local 19
//! expect bytes = -111 -8 -86 -6 -61 -4 -37 -2 -12 0 12 2 37 4 61 6 86 8 111
//! expect shorts = 65521 65523 65525 65527 65529 65531 0 1 2 3 4 7 9 11 13 15 17 19 21
//! expect longs = -590281 -589779 -491490 -409581 -335861 -266235 0 -2 -2 -3 2 9 18 28 40 54 70 77
//! ... 102
//! buffer pixels uchar[57] = 200..256 0
//! run swap_channels(pixels) global 19 local 19
//! expect pixels = 232 200 202 235 203 205 238 206 208 241 209 211 244 212 214 247 215 217 250 218
//! ... 220 221 222 223 0 224 226 3 227 229 6 230 232 9 233 235 12 236 238 15 239 241 18 242 244 21
//! ... 245 247 24 248 250 27 251 253 30 254 0
kernel void mix_widths(global char *bytes, global ushort *shorts, global long *longs) {
    size_t i = get_global_id(0);
    char b = bytes[i];
    ushort s = shorts[i];
    longs[i] = (long)b * s - (s >> (b & 7));
    if (b & 1) bytes[i] = b * 37 / 3;
    if (s > 4) shorts[i] = s + b;
}

kernel void swap_channels(global uchar *pixels) {
    size_t i = get_global_id(0);
    if (i != 7) vstore3(vload3(i, pixels).zxy + (uchar3)(30, 0, 1), i, pixels);
}
