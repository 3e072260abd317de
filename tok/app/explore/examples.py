"""Holds the example texts, each of which shows something about tokenizers. All are model-written."""

WELCOME = (
    "Tokenizers cut text into pieces: common words are one token each, while unfamiliar words and numbers like "
    "1234567 take more.\n"
    "Dzieci bawią się. Дети играют. 🦊\n"
    'def greet(name):\n    return f"Hello, {name}!"'
)
EXAMPLES = {
    "Welcome": WELCOME,
    "Numbers": "7 + 5 = 12\n1234 + 4321 = 5555\n1234567 and 1,234,567\n3.14159, 0.001, 1e-9\nIn 1999, 2024 and 2731.",
    "Code indentation": (
        "def total(rows):\n    result = 0\n    for row in rows:\n        if row:\n            result += row.price\n"
        "    return result\n\nfunc total() {\n\tfor {\n\t\treturn\n\t}\n}"
    ),
    "One sentence, many languages": (
        "The children are playing in the garden.\nDzieci bawią się w ogrodzie.\nДети играют в саду.\n"
        "يلعب الأطفال في الحديقة.\nबच्चे बगीचे में खेल रहे हैं।\n孩子们正在花园里玩。\n아이들이 정원에서 놀고 있습니다."
    ),
    "Emoji": "A fox 🦊, a family 👩‍👩‍👧, a flag 🇵🇱, a wave 👋🏽.\nOne letter, two spellings: é and e\u0301.",
    "DNA": "ATGGCGTACGTTAGCCGATAACGGTTACGATCGGCTAAGCTTGACCGTATATATATATAGGCCTTAAGGCTAGCTAGGATCCGTAA",
    "Spaces and case": "egg Egg EGG\n egg  egg   egg\negg. egg, (egg) eggs eggshell",
}
CHAT = [
    {"role": "system", "content": "You answer in one line."},
    {"role": "user", "content": "How many tokens is a fox? 🦊"},
]
