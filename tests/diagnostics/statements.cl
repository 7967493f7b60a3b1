int f(int n, float x) {
    break;
    continue;
    case 1: default:;
    switch (n) {
    case 1 ... 5:
    case 3:
    case n:
    default:
    default:;
    }
    switch (x) {}
twice:
twice:
    goto nowhere;
    goto inside;
    n = ({ inside: 1; });
    return;
}

void g(void) { return 1; }
