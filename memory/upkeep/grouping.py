"""Which memories are related: those of one entity or one thread, or else with the same words."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence

from anchorwatch.memory.memories.models import Memory
from anchorwatch.memory.upkeep.summaries import topic_words

SMALLEST_GROUP = 3
LARGEST_GROUP = 20
_SHARED_WORDS = 0.5  # of the mean length of the two texts
_GROUPS_PER_WORD = 30  # keeps the work for each memory constant


def related_groups(memories: Sequence[Memory]) -> Iterator[list[Memory]]:
    """Groups in the order given. None spans two projects or two entities."""
    subjects: dict[tuple[object, ...], list[Memory]] = defaultdict(list)
    for memory in memories:
        thread = None if memory.entity_id else memory.thread_id
        subjects[memory.project_id, memory.entity_id, thread].append(memory)
    for (_, entity_id, thread), members in subjects.items():
        for group in [members] if entity_id or thread else by_words(members):
            if len(group) >= SMALLEST_GROUP:
                size, parts = len(group), -(-len(group) // LARGEST_GROUP)
                yield from (
                    group[size * i // parts : size * (i + 1) // parts] for i in range(parts)
                )


def by_words(
    memories: list[Memory],
    share: float = _SHARED_WORDS,
    words_of: Callable[[Memory], list[str]] = lambda memory: topic_words(memory.content),
) -> list[list[Memory]]:
    """Each memory joins the group whose first member it resembles, so topics cannot chain."""
    groups: list[list[Memory]] = []
    lengths: list[int] = []
    by_word: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_GROUPS_PER_WORD))
    for memory in memories:
        words = words_of(memory)
        shared = Counter(index for word in words for index in by_word.get(word, ()))
        for index, count in shared.most_common(3):
            if count >= max(2, share * (len(words) + lengths[index]) / 2):
                groups[index].append(memory)
                break
        else:
            for word in words:
                by_word[word].append(len(groups))
            groups.append([memory])
            lengths.append(len(words))
    return groups
