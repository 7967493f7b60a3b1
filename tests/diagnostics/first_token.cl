real *unknown_at_the_start(void);

typedef int byte __attribute__((mode(QI)));

#line 0
int on_line_zero(void) { return missing; }
