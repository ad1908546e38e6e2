/* Preloaded into a referee. Each sync copies the file to $SYNCED/<inode>, which is then all that a power cut would
 * leave of it. While the file $FAIL_SYNC exists, one fdatasync fails and removes it. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int fsync(int fd) {
    const char *folder = getenv("SYNCED");
    struct stat file;
    if (folder == NULL || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode)) {
        return 0;
    }
    char source[64], partial[4096], whole[4096], buffer[16384];
    snprintf(source, sizeof source, "/proc/self/fd/%d", fd);
    snprintf(partial, sizeof partial, "%s/partial-%d", folder, gettid());
    snprintf(whole, sizeof whole, "%s/%lu", folder, (unsigned long)file.st_ino);
    int from = open(source, O_RDONLY), to = open(partial, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (ssize_t length; (length = read(from, buffer, sizeof buffer)) > 0;) {
        if (write(to, buffer, (size_t)length) != length) {
            abort();
        }
    }
    close(from);
    close(to);
    return rename(partial, whole);
}

int fdatasync(int fd) {
    const char *trigger = getenv("FAIL_SYNC");
    if (trigger != NULL && unlink(trigger) == 0) {
        errno = EIO;
        return -1;
    }
    return fsync(fd);
}
