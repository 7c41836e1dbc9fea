"""The words that the map is shown in. English is the key; what users wrote is never translated."""

from collections.abc import Callable

LANGUAGES = ("en", "ja")

JAPANESE = {
    # Edges
    "must fix together": "必ず一緒に直す",
    "should align": "できれば揃える",
    "fyi": "参考",
    # Statuses and verdicts
    "active": "稼働中",
    "experiment": "実験中",
    "commitment": "約束",
    "planned": "計画",
    "paused": "保留",
    "suspect": "要確認",
    "future_thesis": "将来構想",
    "convergence": "一致",
    "divergence": "ズレあり",
    "implementation": "実装",
    "no stage": "段階なし",
    # Outcomes of checks
    "{place} exists": "{place} があります",
    "{place} does not exist": "{place} がありません",
    "found {sought}": "{sought} が見つかりました",
    "{sought} not found": "{sought} が見つかりません",
    "{sought} not found in code": "{sought} がコードに見つかりません",
    'no heading has "{section}"': "見出し「{section}」がありません",
    'found the heading "{section}"': "見出し「{section}」があります",
    '{sought} is not under "{section}"': "「{section}」の節に {sought} がありません",
    "not run here: `map explain` searches {place}": "未実行: {place} は `map explain` で調べます",
}


def translator(lang: str) -> Callable[..., str]:
    """A function from an English label, and the values of its {fields}, to text."""
    table = JAPANESE if lang == "ja" else {}

    def say(label: str, /, **values: object) -> str:
        text = table.get(label, label)
        return text.format(**values) if values else text

    return say
