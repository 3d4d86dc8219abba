#include <stdio.h>

int main(void) {
    puts("kafka-retention " KAFKA_RETENTION_VERSION);
    return 0;
}
