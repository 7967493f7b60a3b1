// Bytes may be read by whole registers only within a page. These buffers end where their pages do.
//! buffer bytes uchar[45] = 100..145
//! buffer table uchar[21] = 200..221
//! buffer words int[3] = 7 8 9
//! buffer out int[64]
//! run ragged(bytes, out) global 64 local 64
//! expect out = 101..146 -1*19
//! run short_table(bytes, table, words, out) global 64 local 64
//! expect out = 207 209 211 210 212 214 213 215 217 216 218 220 219 221 223 222 224 226 225 227 229
//! ... 207 209 211 210 212 214 213 215 217 216 218 220 219 221 223 222 224 226 225 227 229
//! ... 207 209 211 210 212 214 213 215 217 216 218 220 219 221 223 222 224 226 225 227 229 207
//! run shared_bytes(bytes+29, out) global 64 local 64
//! expect out = 129*4 130*4 131*4 132*4 133*4 134*4 135*4 136*4 137*4 138*4 139*4 140*4 141*4 142*4 143*4 144*4
//! buffer pixels uchar[96] = 1 2 3
//! run turn(pixels) global 32 local 32
//! expect pixels = 3 1 2

kernel void ragged(global const uchar *bytes, global int *out) {
    int i = get_global_id(0);
    out[i] = i < 45 ? bytes[i] + 1 : -1;
}

// The indices' types reach farther than the tables do.
kernel void short_table(global const uchar *bytes, global const uchar *table, global const int *words,
                        global int *out) {
    uint i = get_global_id(0);
    uchar key = bytes[i % 21] - 100;
    out[i] = table[key] + words[key % 3];
}

kernel void shared_bytes(global const uchar *bytes, global int *out) {
    int i = get_global_id(0);
    out[i] = bytes[i / 4];
}

kernel void turn(global uchar *pixels) {
    uint i = get_global_id(0);
    uchar3 pixel = vload3(i, pixels);
    vstore3(pixel.zxy, i, pixels);
}

// Neighbouring loads are joined, but into no load that goes on past the last of them.
//! buffer records int[96] = 1 2 3
//! run three_of_four(records, out) global 32 local 32
//! expect out = 7*32 _*32
//! buffer fields short[224] = 1 2 3 4 5 6 7
//! run seven_of_eight(fields, out) global 32 local 32
//! expect out = 38*32 _*32
kernel void three_of_four(global const int *records, global int *out) {
    global const int *own = records + 3 * (get_global_id(0) * 5 % 32);
    out[get_global_id(0)] = own[0] + own[1] * own[2];
}

kernel void seven_of_eight(global const short *fields, global int *out) {
    global const short *own = fields + 7 * (get_global_id(0) * 5 % 32);
    out[get_global_id(0)] = own[0] * own[1] + own[2] * own[3] + own[4] + own[5] * 2 + own[6];
}
