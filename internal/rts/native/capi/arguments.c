/* The program's arguments, with and without the runtime's options. */
#include "spindle.h"

typedef struct {
  int count;
  char **words;
} Arguments;

static Arguments program, full;

static void release(Arguments *arguments) {
  for (int i = 0; i < arguments->count; i++) free(arguments->words[i]);
  free(arguments->words);
  *arguments = (Arguments){0};
}

static void set(Arguments *arguments, int count, char *words[]) {
  char **copy = sp_malloc((count + 1) * sizeof *copy);
  for (int i = 0; i < count; i++) copy[i] = strcpy(sp_malloc(strlen(words[i]) + 1), words[i]);
  copy[count] = NULL;
  release(arguments);
  *arguments = (Arguments){count, copy};
}

static void get(const Arguments *arguments, int *count, char **words[]) {
  if (count) *count = arguments->count;
  if (words) *words = arguments->words;
}

void getProgArgv(int *argc, char **argv[]) { get(&program, argc, argv); }

void setProgArgv(int argc, char *argv[]) {
  set(&program, argc, argv);
  sp_program_path = program.words[0];
}

void hs_set_argv(int argc, char *argv[]) { setProgArgv(argc, argv); }
void getFullProgArgv(int *argc, char **argv[]) { get(&full, argc, argv); }
void setFullProgArgv(int argc, char *argv[]) { set(&full, argc, argv); }
void freeFullProgArgv(void) { release(&full); }
