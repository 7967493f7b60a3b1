//! buffer in int[300] = 0..300
//! buffer sums int[64]
//! run strided(in, sums, int 200) global 64 local 32
//! expect sums = 384 388 392 396 400 404 408 412 216 219 222 225 228 231 234 237
//! ... 240 243 246 249 252 255 258 261 264 267 270 273 276 279 282 285
//! ... 288 291 294 297 300 303 306 309 312 315 318 321 324 327 330 333
//! ... 336 339 342 345 348 351 354 357 360 363 366 369 372 375 378 381

// The first passes have every lane, and the last one only some.
kernel void strided(global const int *in, global int *sums, int n) {
    int i = get_global_id(0), sum = 0;
    do sum += in[i];
    while ((i += get_global_size(0)) < n);
    sums[get_global_id(0)] = sum;
}
