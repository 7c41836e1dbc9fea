"""Model-labelled examples of each wording, and near misses."""

import pytest

from anchorwatch.agents.transcripts.phrases import Kind, kind_of
from anchorwatch.agents.transcripts.rulings import find_rulings

KINDS = {
    Kind.SMALL_TALK: ["Thanks!", "hi there", "great, that worked", "ありがとうございます", "🎉"],
    Kind.RESUME: ["continue", "OK, go on please", "try again", "続けてください"],
    Kind.ASSENT: [
        *("y", "Yes please.", "B", "2", "let's go with option B", "sounds good, do it", "👍"),
        *("yes, but keep the old name", "Implement the plan.", "はい", "A案でお願いします"),
    ],
    Kind.QUESTION: ["Why do we need stats?", "is this done?", "なぜ遅いのですか"],
    Kind.REQUEST: [
        *("fix the typo", "Can you add a test?", "add a b c", "yesterday's build broke"),
        *("what about a cache?", "no, use a set", "ログを消して", "thanks, now add paging"),
    ],
}


@pytest.mark.parametrize(("text", "kind"), [(t, k) for k, texts in KINDS.items() for t in texts])
def test_kinds(text, kind):
    assert kind_of(text) is kind


@pytest.mark.parametrize(
    "sentence",
    [
        "Stop adding comments to every line.",
        "No, don't use requests, use httpx",
        "Please never commit to main!",
        "Always pass a timeout",
        "Don’t mock the database anymore",
        "From now on, dates are stored in UTC.",
        "We decided to use Postgres instead of MySQL.",
        "we use pnpm, not npm",
        "We're going with Vite for the build",
        "今後はhttpxを使ってください。",
        "momentは使わないで",
        "printでデバッグするのはやめて",
        "DBはPostgreSQLを使うことにしました。",
        "コミットの前に必ずテストを実行して",
    ],
)
def test_a_ruling_is_found_among_other_sentences(sentence):
    assert find_rulings(f"The page is blank. Have a look.\n{sentence}") == [sentence]


@pytest.mark.parametrize(
    "message",
    [
        "never mind, I found it",
        "The handler never fires",
        "Always returns null on Windows",
        "Never seen this error before",
        "stop the server and rebuild",
        "The job should stop polling after a minute",
        "I don't know why it fails",
        "don't worry about the tests",
        "Don't use the cache for now",
        "Should we stop using moment?",
        "We haven't decided on a database",
        'Change the banner to "From now on we ship on Fridays"',
        "```\nNever use eval\n```",
        "> Always run the tests",
        "常にエラーになります",
        "今回はキャッシュを使わないで",
        "今後の予定を教えて",
        "今後はhttpxを使うべきですか？",
    ],
)
def test_near_misses_are_not_rulings(message):
    assert find_rulings(message) == []
