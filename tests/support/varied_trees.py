"""Trees of the kinds that users bring, each with the options to draw it by."""

import random

from dtree import Branch, Chance, Decision, Model, Table, Uncertainty, payoff
from tests.support import AWKWARD_LABEL
from tests.support.generators import chain, lattice


def gamble(name, win, lose, p=0.5, labels=("Win", "Lose")):
    return Chance(name, {labels[0]: (p, win), labels[1]: ("rest", lose)})


def translated(title, unit, decide, go, stay, event, good, bad):
    bet = gamble(event, 1200.5, -450, 0.35, (good, bad))
    return Model(Decision(decide, {go: payoff(-100, then=bet), stay: 0}), title=title, unit=unit)


def wild(seed, depth=4):
    chance = random.Random(seed)
    words = [
        "buy",
        "sell",
        "wait",
        "lease",
        "drill",
        "survey",
        "settle",
        "appeal",
        "high",
        "low",
        "medium",
        "delay",
        "expand",
        "abandon",
    ]

    def phrase(most):
        return " ".join(chance.choices(words, k=chance.randint(1, most))).capitalize()

    def node(level):
        count, deciding = chance.randint(2, 3), chance.random() < 0.5
        branches = [
            Branch(
                phrase(4),
                node(level - 1) if level > 1 and chance.random() < 0.55 else None,
                p=None if deciding else "rest",
                payoff=chance.choice([0, chance.randint(-900, 900)]),
            )
            for _ in range(count)
        ]
        return (Decision if deciding else Chance)(phrase(3), branches)

    return Model(node(depth), unit="£")


def lopsided():
    node = gamble("Appeal", 900, -300)
    for stage in "Trial", "Hearing", "Mediation":
        node = Decision(
            f"Before the {stage.lower()}", {"Go on": payoff(-40, gamble(stage, node, -50, 0.8)), "Settle": 60}
        )
    return node


def impossible():
    coin = Uncertainty("Coin", {"Fair": 0.5, "Bent": 0.5})
    toss = Uncertainty("Toss", {side: {"Lands": 1, "Vanishes": 0} for side in coin.outcomes}, given=coin)
    return Chance(toss, Decision("Bet?", {"Yes": Chance(coin, {"Fair": -1, "Bent": 3}), "No": 0}))


LONG = "Commission an independent geological survey of the northern field before bidding"
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
VARIED = {
    "lopsided": (lopsided(), {}),
    "twelve-branches": (
        Decision(
            "Launch in", {m: gamble("Demand", 9 * n, -n) if n % 5 == 1 else n for n, m in enumerate(MONTHS)}
        ),
        {"legend": True},
    ),
    "twelve-outcomes": (
        Chance("Birth month", dict.fromkeys(MONTHS, ("1/12", 0))),
        {"probabilities": "fraction"},
    ),
    "twelve-levels": (chain(12), {}),
    "one-node": (Model(42, unit="$"), {}),
    "one-branch": (Decision("Forced", {"Only way": Chance("Sure", {"Always": (1, 7)})}), {}),
    "long-labels": (
        Model(
            Decision(LONG, {LONG: gamble(LONG, 5, -1, 0.5, (LONG, "x" * 80)), "Bid\nat once,\nblind": 1}),
            title=f"{LONG}, {LONG.lower()}",
        ),
        {},
    ),
    "empty-labels": (
        Decision("", [Branch("", Chance("", [Branch("", 4, p=0.5), Branch("", 0, p=0.5)])), Branch("", 1)]),
        {},
    ),
    "billions-and-millionths": (
        Model(
            Decision(
                "Insure?",
                {"No": gamble("Quake", -4.2e9, 0, 2e-6, ("Ruin", "None")), "Yes": -9e3, "Tiny": 3e-6},
            ),
            unit="$",
        ),
        {},
    ),
    "millions": (
        Model(Decision("Plant", {"Big": gamble("Demand", 1.25e9, -6.4e8), "Small": 8.75e7}), unit="$"),
        {"scale": "millions", "probabilities": "percent"},
    ),
    "costs": (
        Model(
            Decision("Route", {"Road": gamble("Jam", 95, 35, 0.2, ("Yes", "No")), "Rail": 50}),
            goal="min",
            unit="minutes",
        ),
        {"theme": "mono", "legend": True},
    ),
    "negative": (
        Decision("Least bad", {"A": gamble("Luck", -0.001, -1234.5), "B": -617.2505}),
        {"theme": "dark"},
    ),
    "german": (
        translated(
            "Markteinführung",
            "€",
            "Entscheidung",
            "Großflächige Markteinführungskampagne",
            "Abwarten",
            "Nachfrage",
            "Übertrifft die Erwartungen",
            "Rindfleischetikettierungsüberwachungsaufgabe",
        ),
        {"decimal_comma": True, "currency": "after", "headings": ["Auszahlung", "W(Pfad)"], "subtitle": ""},
    ),
    "arabic": (
        translated(
            "قرار إطلاق المنتج",
            "",
            "هل نطلق؟",
            "إطلاق المنتج الجديد في جميع الأسواق خلال 2025 (مبكرًا)",
            "انتظار",
            "الطلب",
            "طلب مرتفع!",
            "طلب منخفض",
        ),
        {},
    ),
    "hindi": (
        translated(
            "उत्पाद का निर्णय",
            "₹",
            "निर्णय",
            "नया उत्पाद पूरे देश के बाज़ारों में तुरंत प्रस्तुत करें",
            "प्रतीक्षा करें",
            "माँग",
            "ऊँची माँग",
            "कम बिक्री",
        ),
        {},
    ),
    "chinese": (
        translated(
            "新产品决策",
            "¥",
            "是否上市",
            "立即在全国所有主要城市推出新产品，并投放大量广告。",
            "等待",
            "市场需求",
            "需求旺盛",
            "需求低迷",
        ),
        {},
    ),
    "markup": (
        Model(Decision(AWKWARD_LABEL, {AWKWARD_LABEL: 1, "\\N #x_1^2 %~{} \x1b--": 1}), title=AWKWARD_LABEL),
        {},
    ),
    "no-probabilities": (
        Table("Weather", {"Out": {"Sun": 100, "Rain": 0}, "In": {"Sun": 40, "Rain": 50}}),
        {},
    ),
    "impossible": (impossible(), {}),
    "formulas": (
        Model(
            Decision(
                "Bid?", {"Bid": payoff("-fee", gamble("Award", "price * (1 - tax)", 0, "p")), "Pass": 0}
            ),
            variables={"fee": 5, "price": 80, "tax": 0.25, "p": 0.3},
        ),
        {"formulas": True, "show": "unsolved"},
    ),
    "folded-lattice": (lattice(60), {"depth": 2}),
    "wild": (wild(5), {}),
    "wild-compact": (wild(8), {"compact": True}),
    "part": (lopsided(), {"subtree": "Go on", "fold": "Go on > Win > Go on", "values": "ahead"}),
}
