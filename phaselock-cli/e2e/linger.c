/* A linter for Windows that starts a child, and hangs together with it. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int count, char **words) {
    char program[MAX_PATH];
    STARTUPINFOA start = {sizeof start};
    PROCESS_INFORMATION child;
    GetModuleFileNameA(NULL, program, sizeof program);
    if (count == 2 && strcmp(words[1], "child") == 0) {
        fclose(fopen("build/child-started", "w"));
    } else if (!CreateProcessA(program, "linger child", NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
        return 1;
    }
    Sleep(120 * 1000);
}
