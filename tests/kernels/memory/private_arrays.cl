//! buffer out int[19]
//! run sort(out) global 19 local 19
//! expect out = 23578 24579 124679 134689 13568 23578 24579 124679 134689 13568 23578 24579 124679
//! ... 134689 13568 23578 24579 124679 134689
//! run reinterpret(out) global 19 local 19
//! expect out = 16 4098 1048578 4099 16909848 16913928 17957894 16913414 32 4114 1048586 4107
//! ... 16909848 16913928 17957894 16913414 48 4130 1048594
//! run big(out) global 19 local 19
//! expect out = 1 20 39 58 77 96 115 134 153 172 191 210 229 248 267 286 305 324 343
kernel void sort(global int *out) {
    int id = get_global_id(0), digits[6];
    for (int i = 0; i < 6; i++) {
        int digit = (id * 7 + i * i * 3) % 10, at = i;
        for (; at > 0 && digits[at - 1] > digit; at--) digits[at] = digits[at - 1];
        digits[at] = digit;
    }
    int number = 0;
    for (int *p = digits; p != digits + 6; p++) number = number * 10 + *p;
    out[id] = number;
}

// The same bytes at several widths, through a pointer that lanes choose.
kernel void reinterpret(global int *out) {
    int id = get_global_id(0);
    union { uint words[2]; ushort halves[4]; uchar bytes[8]; } a = { { id, 0x01020304 } }, b = a;
    uchar *bytes = id & 1 ? a.bytes : b.bytes;
    bytes[id % 8] += 0x10;
    out[id] = a.halves[id / 2 % 4] + b.words[id % 8 / 4];
}

kernel void big(global int *out) {
    int id = get_global_id(0), cells[20000] = { 1 };
    for (int i = 1; i < 20; i++) cells[i * (id + 980)] = cells[(i - 1) * (id + 980)] + id;
    out[id] = cells[19 * (id + 980)] + cells[19999];
}
