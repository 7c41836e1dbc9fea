"""When recall answers and when it stays empty, on a small store of engineering notes.

The notes, the questions and their answers are model-labelled.
"""

import pytest

from support.memories import found, keep
from support.model import use_model

# Each note, with questions that it answers in other words.
NOTES = {
    "We chose PostgreSQL over MongoDB because orders need transactions": [
        "which database do we use",
        "why not a document store",
    ],
    "Never run migrations on Friday: the last one locked the users table for 40 minutes": [
        "when is it safe to change the schema",
        "database downtime incident",
    ],
    "Stripe webhooks can arrive twice, so the handler must be idempotent": [
        "duplicate payment events",
        "customer was charged two times",
    ],
    "The staging deploy fails unless the VPN is connected": [
        "cannot release to the test environment",
        "network requirements for shipping",
    ],
    "Access tokens expire after 15 minutes; getRefreshToken rotates them": [
        "how long does a session last",
        "auth",
    ],
    "Use pnpm, not npm: the workspace protocol breaks otherwise": [
        "which package manager",
        "how do I install dependencies",
    ],
    "test_checkout is flaky because it depends on the wall clock": [
        "intermittent CI failures",
        "unreliable tests",
    ],
    "All timestamps are stored in UTC and converted in the browser": [
        "time zone handling",
        "dates show the wrong hour",
    ],
    "Images are resized by a worker, since doing it in the request ran out of memory": [
        "thumbnail generation",
        "OOM crash when uploading photos",
    ],
    "Redis caches product pages for five minutes, so price changes show late": [
        "stale data on the storefront",
        "cache TTL",
    ],
    "Money is kept as integer cents, never as floats": [
        "currency rounding errors",
        "what type for prices",
    ],
    "The user prefers small commits with imperative subjects": [
        "git conventions",
        "how should I write the commit message",
    ],
    "Logs go to Datadog; do not log e-mail addresses, because of GDPR": [
        "personal data privacy",
        "monitoring vendor",
    ],
    "Search moved from Elasticsearch to Meilisearch to cut the hosting bill": [
        "reducing infrastructure cost",
        "full-text engine",
    ],
    "Safari drops the cookie unless SameSite=None and Secure are set": [
        "logged out on iPhone browser",
        "cross-site cookies",
    ],
    "The public API allows 100 requests a minute for each key": [
        "rate limit",
        "throttling clients",
    ],
    "Docker builds on Apple silicon need --platform linux/amd64": [
        "container fails on M1 Mac",
        "arm image problem",
    ],
    "Feature flags live in LaunchDarkly; remove each one two weeks after its rollout": [
        "gradual release toggles",
        "cleaning up old flags",
    ],
    "The orders page ran 300 queries until we added select_related": [
        "N+1 problem",
        "slow page performance",
    ],
    "Nightly backups go to S3 and are kept for 30 days": [
        "disaster recovery",
        "data retention period",
    ],
    "Transactional mail is sent through Postmark; SendGrid landed in spam": [
        "email provider",
        "deliverability",
    ],
    "The goal for this quarter is to launch in Germany and France": [
        "roadmap priorities",
        "European expansion",
    ],
    "Buttons and forms come from the design system in packages/ui; write no custom CSS": [
        "styling components",
        "frontend look and feel",
    ],
    "Celery tasks must take ids, not model objects, or they work on stale rows": [
        "background job arguments",
        "passing ORM instances to the queue",
    ],
}
OFF_TOPIC = [
    "chocolate cake recipe",
    "who won the world cup",
    "what is the capital of Australia",
    "my cat keeps scratching the sofa",
    "best time to visit Japan",
    "how do I change a flat tyre",
    "symptoms of the flu",
    "learn to play the guitar",
    "the fall of the Roman empire",
    "weather tomorrow",
    "how many minutes to boil an egg",
    "photosynthesis in plants",
    "asdfghjkl qwerty",
    "a good book for the holidays",
    "quantum entanglement",
    "train from Paris to Berlin",
]
NEVER_DISCUSSED = [
    "Kubernetes ingress annotations",
    "Rust borrow checker lifetime error",
    "GPU shader compilation",
    "Bluetooth pairing on Android",
    "training a neural network",
    "Kafka consumer rebalancing",
    "GraphQL federation gateway",
    "regex for parsing phone numbers",
    "WebSocket reconnect logic",
    "Terraform module layout",
    "PDF export fonts",
    "keyboard shortcuts in vim",
    "video transcoding bitrate",
    "LDAP group sync",
    "screen reader accessibility",
    "linker error undefined symbol",
]


@pytest.fixture
def ids(monkeypatch):
    use_model(monkeypatch)
    return {note: keep(note) for note in NOTES}


def test_most_paraphrases_find_their_note_among_few_others(ids):
    answers = [(ids[note], found(one)) for note, questions in NOTES.items() for one in questions]
    assert sum(wanted in answer[:3] for wanted, answer in answers) >= 31
    assert max(len(answer) for _, answer in answers) <= 6


def test_most_other_subjects_get_an_empty_answer(ids):
    answered = [question for question in OFF_TOPIC + NEVER_DISCUSSED if found(question)]
    assert len(answered) <= 4, answered
