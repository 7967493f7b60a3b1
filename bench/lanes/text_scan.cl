kernel void rot13(global const char *in, global char *out)
{
    const size_t i = get_global_id(0);
    char c = in[i];
    if ((c >= 'a' && c <= 'm') || (c >= 'A' && c <= 'M'))
        c += 13;
    else if ((c >= 'n' && c <= 'z') || (c >= 'N' && c <= 'Z'))
        c -= 13;
    out[i] = c;
}

bool is_letter(uchar c)
{
    return (uchar)((c | 32) - 'a') < 26;
}

kernel void word_starts(global const uchar *text, global uchar *starts)
{
    const int i = get_global_id(0);
    starts[i] = is_letter(text[i]) && (i == 0 || !is_letter(text[i - 1]));
}

// How many letters of a pattern are found at each place before one differs.
kernel void search(global const uchar *text, constant uchar *pattern, int length, global uchar *out)
{
    const int i = get_global_id(0);
    int k = 0;
    while (k < length && text[i + k] == pattern[k])
        k++;
    out[i] = k;
}

constant char digits[] = "0123456789abcdef";

kernel void to_hex(global const uchar *bytes, global char *hex)
{
    const uint i = get_global_id(0);
    hex[2 * i] = digits[bytes[i] >> 4];
    hex[2 * i + 1] = digits[bytes[i] & 15];
}
