struct Point { int x; int y z; };

int missing_semicolon(int a) {
    int b = a
    return b + undeclared;
}

void broken_head(int a int b) { return; }

void statements(int n) {
    int lost = (n + ;
    lost++;
    if (n +) { n = 1; } else { n = 2; }
    for (int i = 0; i < ; i++) n++;
    int list[] = {1, 2 3};
    int global = 1;
    n = n @ 2;
    do { n++; } while (n n);
}

void unknown_types(flaot a, global flaot *b);
void unknown_pointer(flaot *a);
}

void unfinished(void) {
    broken_head(1, 2);
