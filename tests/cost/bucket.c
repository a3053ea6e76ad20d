/* bucket SUBSTEPS [fork|spawn]: a linear store on the doubles in "rain", written to "flow". */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 20000 };
static double series[STEPS];

int main(int count, char **arguments) {
    int substeps = atoi(arguments[1]);
    fread(series, sizeof(double), STEPS, fopen("rain", "r"));
    /* Each sub-step loads 128 bits and stores 128, and touches no other memory. */
    volatile double storage = 0;
    for (int step = 0; step < STEPS; step++) {
        double rain = series[step] / substeps, kept = 1 - 1. / 64 / substeps;
        for (int i = 0; i < substeps; i++) {
            storage += rain;
            storage *= kept;
        }
        series[step] = storage / 64;
    }
    fwrite(series, sizeof(double), STEPS, fopen("flow", "w"));
    if (count > 2 && fork() == 0) {
        if (arguments[2][0] == 's') execl(arguments[0], arguments[0], arguments[1], (char *)0);
        _exit(0);
    }
    wait(0);
    return 0;
}
