/* Collectives over one binary tree. Sums go up to the first member and the result comes down, chunk by chunk.
 * A subtree is a range of members, whose first is its root and whose others are cut in two. So most edges
 * join members that are listed close together, and the depth is log2 n, rounded down. */
#include "sim/tasks/collectives/script.h"

enum { MOST_CHUNKS = 32 };

struct branch {
    int size;        /* the number of members in its subtree */
    int parent;      /* NONE for the root */
    int children[2]; /* NONE where there is none */
    int up, down;    /* the streams to and from the parent */
};

static struct branch *grow_tree(int count, struct arena *arena)
{
    struct branch *tree = NEW_ARRAY(arena, struct branch, count);
    tree[0] = (struct branch){count, NONE};
    for (int member = 0; member < count; member++) {
        const int sizes[] = {tree[member].size / 2, (tree[member].size - 1) / 2};
        for (int side = 0, child = member + 1; side < LENGTH(sizes); child += sizes[side++]) {
            tree[member].children[side] = sizes[side] > 0 ? child : NONE;
            if (sizes[side] > 0)
                tree[child] = (struct branch){sizes[side], member};
        }
    }
    return tree;
}

static int add_edge(const struct collective *collective, struct script *script, int from, int to)
{
    const int64_t bytes = collective->kind == COLLECTIVE_BARRIER ? 0 : collective->bytes;
    const int chunks = chunk_count(bytes, MOST_CHUNKS);
    return script_add_stream(script, (struct stream){from, to, chunks, bytes, .pieces = chunks});
}

static void wait_for_sum(struct script *script, const struct branch *tree, int member)
{
    for (int side = 0; side < LENGTH(tree->children); side++)
        if (tree[member].children[side] != NONE)
            script_wait(script, tree[tree[member].children[side]].up, 1, 1);
}

void describe_tree(const struct collective *collective, struct script *script)
{
    struct branch *tree = grow_tree(collective->member_count, script->arena);
    const bool reduces = collective->kind != COLLECTIVE_BROADCAST;
    const bool broadcasts = collective->kind != COLLECTIVE_REDUCE;
    for (int member = collective->member_count - 1; reduces && member > 0; member--) {
        tree[member].up = add_edge(collective, script, member, tree[member].parent);
        wait_for_sum(script, tree, member);
    }
    for (int member = 1; broadcasts && member < collective->member_count; member++) {
        const int parent = tree[member].parent;
        tree[member].down = add_edge(collective, script, parent, member);
        if (parent != 0)
            script_wait(script, tree[parent].down, 1, 1);
        else if (reduces)
            wait_for_sum(script, tree, parent);
    }
}
