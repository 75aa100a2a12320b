/* Stands in for Git for Windows under Wine, by passing each call to the git of Linux.
 * The pipes of Wine do not reach a program of Linux, so the three streams go through files. */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { STREAMS = 3, FAILURE = 128 };

static char SCRIPT[] =
    "exec <\"$1\" >\"$2\" 2>\"$3\"; cd \"$4\" || exit 128\n"
    "if [ -n \"$5\" ]; then export GIT_INDEX_FILE=\"$5\"; fi\n"
    "shift 5; exec git \"$@\"";

static void *of_wine(const char *library, const char *name) {
    void *function = (void *)GetProcAddress(GetModuleHandleA(library), name);
    if (!function) {
        fprintf(stderr, "this git needs Wine's %s\n", name);
        exit(FAILURE);
    }
    return function;
}

/* A word in UTF-8. A path that starts with a drive becomes the path on Linux. */
static char *for_linux(const wchar_t *word) {
    char *(*unix_name)(const wchar_t *) = of_wine("kernel32", "wine_get_unix_file_name");
    int has_drive = word[0] && word[1] == L':' && (word[2] == L'\\' || word[2] == L'/');
    char *text = has_drive ? unix_name(word) : NULL;
    if (text) return text;
    int size = WideCharToMultiByte(CP_UTF8, 0, word, -1, NULL, 0, NULL, NULL);
    text = malloc(size);
    WideCharToMultiByte(CP_UTF8, 0, word, -1, text, size, NULL, NULL);
    return text;
}

/* An argument. Git puts the value of `--prefix` before each name, so its last slash must stay. */
static char *argument(const wchar_t *word) {
    const wchar_t *flag = L"--prefix=";
    if (wcsncmp(word, flag, wcslen(flag)) != 0) return for_linux(word);
    char *folder = for_linux(word + wcslen(flag)), *text = malloc(strlen(folder) + 16);
    sprintf(text, "--prefix=%s/", folder);
    return text;
}

static void copy(FILE *from, FILE *to) {
    char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, from));) fwrite(buffer, 1, size, to);
}

int wmain(int count, wchar_t **words) {
    FILE *streams[STREAMS] = {stdin, stdout, stderr};
    wchar_t temporary[MAX_PATH], folder[MAX_PATH], files[STREAMS][MAX_PATH];
    const wchar_t *index = _wgetenv(L"GIT_INDEX_FILE");
    char **call = calloc(count + 16, sizeof *call), **next = call;
    if (!GetTempPathW(MAX_PATH, temporary) || !GetCurrentDirectoryW(MAX_PATH, folder)) return FAILURE;

    *next++ = "/bin/sh", *next++ = "-c", *next++ = SCRIPT, *next++ = "git";
    for (int n = 0; n < STREAMS; n++) {
        _setmode(_fileno(streams[n]), _O_BINARY);
        if (!GetTempFileNameW(temporary, L"git", 0, files[n])) return FAILURE;
        *next++ = for_linux(files[n]);
    }
    *next++ = for_linux(folder);
    *next++ = for_linux(index ? index : L"");
    for (int n = 1; n < count; n++) *next++ = argument(words[n]);

    FILE *input = _wfopen(files[0], L"wb");
    if (GetFileType(GetStdHandle(STD_INPUT_HANDLE)) == FILE_TYPE_PIPE) copy(stdin, input);
    fclose(input);

    LONG (*spawn)(char **, int wait) = of_wine("ntdll", "__wine_unix_spawnvp");
    LONG status = spawn(call, TRUE);
    for (int n = 0; n < STREAMS; n++) {
        FILE *file = _wfopen(files[n], L"rb");
        if (n > 0) copy(file, streams[n]);
        fclose(file);
        DeleteFileW(files[n]);
    }
    return status;
}
