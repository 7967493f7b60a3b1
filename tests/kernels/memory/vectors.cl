// Arrays of short vectors, whole and in part, under a mask.
//! buffer points float[44] = 0..44
//! run triples(points) global 11 local 11
//! expect points = 0 1 2 -1 3 2 2.5 7 5 4 4.5 11 12 13 14 -13 9 8 8.5 19 11 10 10.5 23 24 25 26 -25
//! ... 15 14 14.5 31 17 16 16.5 35 36 37 38 -37 21 20 20.5 43
//! buffer rows short[80] = 0..80
//! run sixteens(rows) global 5 local 5
//! expect rows = 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 17 19 21 23 25 27 29 31 16 18 20 22 24 26 28
//! ... 30 35 39 43 47 34 38 42 46 33 37 41 45 32 36 40 44 55 63 54 62 53 61 52 60 51 59 50 58 49 57
//! ... 48 56 79 78 77 76 75 74 73 72 71 70 69 68 67 66 65 64
kernel void triples(global float4 *points) {
    size_t i = get_global_id(0);
    float3 p = ((global float3 *)points)[i];
    if (i % 3) points[i].xyz = p.zxy * 0.5f;
    else points[i].w = -p.y;
}

kernel void sixteens(global short16 *rows) {
    size_t i = get_global_id(0);
    short16 row = rows[i];
    for (size_t turn = 0; turn < i; turn++) row = (short16)(row.odd, row.even);
    rows[i] = row;
}
