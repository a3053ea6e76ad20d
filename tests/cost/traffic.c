/* Moves a known number of bytes through the files named "source" and "a) = 7\n<b>". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int source, target;
static char text[] = "a=1\n) = 999\n7 read(0, \"\", 5) = 5\n"; /* 30 of these are written */

static void *worker(void *unused) {
    char buffer[64];
    for (int i = 0; i < 200; i++) {
        pread(source, buffer, 50, i);
        write(target, text, 30);
        read(-1, buffer, 64);      /* fails */
        write(source, buffer, 64); /* fails: open for reading */
    }
    return unused;
}

int main(void) {
    char buffer[4096];
    struct iovec in[] = {{buffer, 7}, {buffer + 7, 13}}, out[] = {{text, 11}, {text, 6}};
    source = open("source", O_RDONLY);
    target = open("a) = 7\n<b>", O_WRONLY | O_CREAT | O_TRUNC, 0600);

    pthread_t threads[4]; /* read 4 * 200 * 50 = 40000, write 4 * 200 * 30 = 24000 */
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, worker, 0);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);

    int pair[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    if (fork() == 0) { /* read 20 + 20, write 17 + 17 + 9, send 25 */
        readv(source, in, 2);
        preadv(source, in, 2, 3);
        writev(target, out, 2);
        pwritev(target, out, 2, 0);
        pwrite(target, text, 9, 0);
        send(pair[0], text, 25, 0);
        _exit(0);
    }
    recv(pair[1], buffer, 100, 0);
    wait(0);

    sendfile(target, source, 0, 100);              /* read 100, write 100 */
    copy_file_range(source, 0, target, 0, 200, 0); /* read 200, write 200 */
    read(source, buffer, 4096);                    /* the 680 that are left of 1000 */
    write(1, text, 12);
    return 0;
}
