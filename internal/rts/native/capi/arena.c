/* The arenas behind Foreign.Marshal.Pool. */
#include "spindle.h"

#include <stddef.h>

typedef struct Piece {
  struct Piece *next;
  max_align_t memory[];
} Piece;

Piece **newArena(void) { return memset(sp_malloc(sizeof(Piece *)), 0, sizeof(Piece *)); }

void *arenaAlloc(Piece **arena, size_t bytes) {
  Piece *piece = sp_malloc(bytes < SIZE_MAX - sizeof *piece ? sizeof *piece + bytes : SIZE_MAX);
  piece->next = *arena;
  *arena = piece;
  return piece->memory;
}

void arenaFree(Piece **arena) {
  for (Piece *piece; (piece = *arena); free(piece)) *arena = piece->next;
  free(arena);
}
