//! buffer cells int[76] = 0..76
//! buffer out int[19]
//! run update(cells, out, int 2 0 5 6) global 19 local 19
//! expect out = 14 31 48 65 82 99 116 133 150 167 184 201 218 235 252 269 286 303 320
//! expect cells = 2 0 5 6 -1 131073 3 4 8 9 11 10 12 13 14 15 6 0 5 6 -2 0 0 0 24 25 27 26 28 29 30
//! ... 31 10 0 5 6 -1 131073 3 4 40 41 43 42 44 45 46 47 14 0 5 6 -2 0 0 0 56 57 59 58 60 61 62 63
//! ... 18 0 5 6 -1 131073 3 4 72 73 75 74
typedef struct { int key; uchar flag; short count; int2 at; } cell;

constant cell presets[2] = { { -1, 1, 2, (int2)(3, 4) }, { -2 } };

kernel void update(global cell *cells, global int *out, cell given) {
    int id = get_global_id(0);
    cell mine = cells[id];
    given.key += id;
    if (id % 4 == 0) cells[id] = given;
    if (id % 4 == 1) cells[id] = presets[id / 4 & 1];
    if (id % 4 == 2) cells[id].at = mine.at.yx;
    out[id] = mine.key + mine.flag + mine.count + mine.at.y + given.key * given.at.x;
}
