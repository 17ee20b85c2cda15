// Averages the numbers in a file of the host, with stdio, floating point and the clock.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    FILE* samples = fopen("samples.txt", "r");
    if (!samples) {
        perror("samples.txt");
        return 3;
    }
    int count = 0;
    double sum = 0;
    for (char line[32]; fgets(line, sizeof line, samples); ++count) sum += strtod(line, NULL);
    fclose(samples);

    printf("%d samples, with an average of %.2f\n", count, sum / count);
    printf("that took %lu us of simulated time\n", (unsigned long)clock());
    return 0;
}
