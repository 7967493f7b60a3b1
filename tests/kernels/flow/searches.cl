// A search whose passes run together must find the first match, wherever in a round or a page that is,
// and must keep what it had counted before.
//! buffer text uchar[20000] = random(200)
//! buffer found uint[24]
//! run plant(text) global 1
//! run search(text, found, uint 20000) global 8 local 1

kernel void plant(global uchar *text) {
    text[3] = text[4095] = text[4097] = text[9000] = text[19999] = 255;
}

kernel void search(global const uchar *text, global uint *found, uint end) {
    uint id = get_global_id(0), i = id * id * 300 + id, sum = 0;
    for (; text[i] != 255; i++)
        sum += text[i] * i;
    found[id] = i;
    found[8 + id] = sum;
    int back = end - 2 - 2400 * id;
    while (back >= 0 && text[back] < 255)
        back--;
    found[16 + id] = back;
}
