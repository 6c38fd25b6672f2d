"""The surface of a sentence: greetings and emphasis come off, and capitals and a full stop go on."""

import re

from ....text.words import STOP_WORDS, stem, word_set

# Just enough English verb grammar to turn "you keep adding" into "add", and back into "adding".

VERBS = word_set(
    """
    abbreviate accept access acknowledge activate add address adjust align allow alter amend analyse analyze annotate
    announce answer apologise apologize append apply approve archive ask assert assign assume attach audit avoid await
    base batch be begin benchmark block branch break bring build bump bundle bury bypass cache calculate call cap
    capitalise capitalize capture cast catch change check choose cite claim clarify clean clear clone close code
    collect combine comment commit compare compile complete compute concatenate condense configure confirm connect
    consider consolidate consult contain continue convert copy count cover create cut debug decide declare decouple
    default defer define delegate delete deploy derive describe design diagnose disable discard discuss display do
    document downgrade download draft drop dump duplicate edit embed emit enable encode end enforce ensure escape
    estimate evaluate exclude execute exit expect explain export expose express extend extract fail fake favor favour
    fetch file fill filter find finish fix flag focus fold follow force forget format gather generate get give go grep
    group guard guess handle hard-code hardcode hide hit hold identify ignore implement import include increase indent
    inform inject inline insert inspect install introduce invent investigate invoke isolate justify keep kill label
    launch lead leak leave let limit link lint list load lock log look lower maintain make mark match measure mention
    merge migrate minimise minimize mirror mix mock modify monitor mount move mutate name nest normalise normalize
    note notify offer omit open optimise optimize order organise organize output overcomplicate over-engineer override
    overwrite pad paginate parameterise parameterize parse pass paste patch pause pick pin ping pipe place plan point
    poll post prefer prefix prepare present preserve prevent print prioritise prioritize proceed produce profile
    prompt propose protect prove provide publish pull push put qualify query quote raise reach read rebase rebuild
    recommend record recreate redact reduce refactor refer reference reformat refresh regenerate register reinstall
    reinvent reject release reload rely remind remove rename render reorder repeat replace reply report represent
    reproduce request require reread re-read rerun re-run research reset resolve respect respond restart restate
    restore restrict retry return reuse revert review rewrite rotate round route run sanitise sanitize save say scan
    scope search seed select send separate serve set share ship shorten show sign silence simplify skip sleep sort
    source speak specify speculate spell split squash stage start stash state stay stick stop store stream strip
    structure stub submit suggest summarise summarize supply support suppress surface swallow switch sync tag take
    talk target tell test think throw touch trace track translate treat trigger trim truncate trust try turn type
    typecheck undo update upgrade upload use validate verify wait walk warn watch weaken wipe work wrap write
    """
)
_IRREGULAR = {
    "began": "begin", "been": "be", "being": "be", "broke": "break", "broken": "break", "brought": "bring",
    "built": "build", "caught": "catch", "chose": "choose", "chosen": "choose", "did": "do", "does": "do",
    "done": "do", "found": "find", "gave": "give", "given": "give", "goes": "go", "gone": "go", "hid": "hide",
    "kept": "keep", "left": "leave", "made": "make", "overrode": "override", "overwrote": "overwrite", "ran": "run",
    "rebuilt": "rebuild", "rewrote": "rewrite", "sent": "send", "shown": "show", "taken": "take", "threw": "throw",
    "took": "take", "used": "use", "using": "use", "went": "go", "written": "write", "wrote": "write",
    "adding": "add", "added": "add",
}  # fmt: skip
_BY_STEM = {stem(verb): verb for verb in sorted(VERBS)}
_DOUBLES = word_set("begin commit debug embed emit forget format omit prefer refer rerun reset submit output")


def base_of(word: str) -> str:
    """The plain form of a known verb, or ""."""
    word = word.lower()
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word in VERBS:
        return word
    return _BY_STEM.get(stem(word), "") if word.endswith(("ing", "ed", "s")) else ""


def gerund(verb: str) -> str:
    if verb in _DOUBLES or re.fullmatch(r"[^aeiou]+[aeiou][^aeiouwxy]", verb):
        return f"{verb}{verb[-1]}ing"
    return f"{verb[:-1] if verb.endswith('e') and verb != 'be' else verb}ing"


def third_person(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "sh", "ch", "x", "o")) else f"{verb}s"


def _any_of(phrases: str) -> str:
    """A pattern for one of the phrases, which are separated by bars or line ends."""
    return "(?:" + "|".join(sorted(re.split(r"\s*[|\n]\s*", phrases.strip()), key=len, reverse=True)) + ")"


_INTERJECTION = _any_of(
    """no+|nope|nah|no no|wait|stop|wrong|yes|yeah|yep|yup|right|well|look|now|good|great|nice|thanks|perfect|sorry|man
    remember|note|reminder|important|rule|first|second|finally|careful|looks good|one more thing|that's wrong"""
)
_FILLER = _any_of(
    r"""ok|okay|and|also|but|so|then|oh|please|pls|hm+|u+h+|ugh+|um+|actually|again|once again|btw|hey|just|plus|dude
    seriously|fyi|wtf|ffs|honestly|really|basically|however|ideally|instead(?! of)|by the way|go ahead and|i think
    from now on|from here on out|from here on|going forward|moving forward|in future|in the future|next time(?! you)
    as a rule|as a general rule|in general|heads up|for the record|for future reference|for the \w+ time
    as i said before|as i said|like i said|as i mentioned|as i told you|remember that|note that|keep in mind that
    keep in mind|bear in mind that"""
)
_HERE = r"(?:here|in this (?:repo|repository|project|codebase|house|team))"
_OPENING = re.compile(
    rf"^(?:[\s,:;!*—–]+|[.-]+\s|\.{{2,}}|{_INTERJECTION}\s*(?:[,.:;!—–]|- )|{_FILLER}\b(?![-'/])|{_HERE}(?=,| we\b)"
    r"|no (?=(?:no|use|we|you|i|don't|do not|never|always|just|please)\b)|remember (?=(?:we|the|all|our)\b))+",
    re.IGNORECASE,
)
_AFTERTHOUGHT = _any_of(
    """please|pls|thanks|thank you|again|anymore|any more|dude|man|wtf|ffs|ugh|lol|though|too|as well|either|ever|btw
    yet|from now on|going forward|in future|in the future|next time|this time|now|just now|right now|at all|all the time
    here|in here|like i said|as i said|i told you|like i asked|as i asked|keep that in mind|remember that|for me"""
)
_CLOSING = re.compile(
    rf"(?:[\s,.:;!?…*]+|\s[—–-]+|(?<=[\s,]){_AFTERTHOUGHT}"
    r"|(?<=, )(?:ok|okay|right|no|remember|always|period|yes|isn't it))$",
    re.IGNORECASE,
)
_NO_APOSTROPHE = re.compile(
    r"\b(?:(?:do|did|does|is|are|was|have|has|should|would|could|ca|wo)n(?=t\b(?!-))|you(?=re\b)|(?:let|that)(?=s\b))",
    re.IGNORECASE,
)
_HEAT = re.compile(r"\b(?:fucking?|freaking|damn|goddamn|bloody|stupid|the (?:hell|fuck)|really|just|simply) ", re.I)
_CAPITALS = re.compile(r"\b[A-Z][A-Z']+\b(?![/-])")
_SHOUTED = (STOP_WORDS | VERBS | word_set("first every exactly latest short")) - word_set(
    "get put post patch delete select insert update us or go"
)
_PROHIBITION = r"(?:do not|never|avoid) [^,]+ [^,]+|[^,]+ (?:should|must) not [^,]+"
_VERB = "|".join(sorted(VERBS))
_ACRONYM = re.compile(r"(?<= )(?<!gh )(pr|api|ui|cli|json|yaml|sql|url|css|html|utc|tdd)(s?)(?=[ ,;]|$)")


def _without_trying(ban: re.Match[str]) -> str:
    verb = base_of(ban[2])
    return f"{ban[1]} {verb}" if verb else ban[0]


_POLISH = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"^((?:always )?use (?:\S+ ){0,2}\S+?)(?<!,)(?<! and)(?<! but) (not|never) ", r"\1, \2 "),
        (r"\b(do|does|should|must)n't\b(?!-)", r"\1 not"),
        (r"^(always )?(?:be sure|make sure|remember) to ", r"\1"),
        (r"\b(go|goes|belongs?) (always|never) ", r"\2 \1 "),
        (r"^first,? (.+ before .+)", r"\1"),
        (rf"^({_PROHIBITION}), (?=(?:only )?(?:{_VERB})\b(?!,| or | and |.* or (?:{_VERB})\b))", r"\1; "),
        (r"\b(use|avoid|as|not) any(?=$|[,;]| (?:in|as) )", r"\1 `any`"),
        (r"^(do not|never) try (?:to )?(\w+)", _without_trying),
        (r",? but (?:rather|instead) (?:use )?", "; use "),
        (r",? (?:please|pls)(?=[,;])|,? instead$|(?<=\b(?:are| is)) also\b", ""),
        (rf", not (?:to )?(?=(?:start|work|begin) |(?:{_VERB}) (?:the|an?|\w+ly)\b)", "; do not "),
    )
]


def trim(text: str) -> str:
    """The clause without its greetings, emphasis and afterthoughts."""
    text = " ".join(text.replace("’", "'").replace("**", "").split()).replace(" w/ ", " with ")
    text = _NO_APOSTROPHE.sub(r"\g<0>'", text.lower() if text.isupper() else text)
    text = _CAPITALS.sub(lambda word: word[0].lower() if _is_shouted(word) else word[0], text)
    return trim_end(_HEAT.sub("", _OPENING.sub("", text)))


def trim_end(text: str) -> str:
    # Only the end is searched, because a pattern that ends in `$` is tried at every position.
    while (closing := _CLOSING.search(text, max(0, len(text) - 18))) and closing.start():
        text = text[: closing.start()]
    return text


def _is_shouted(word: re.Match[str]) -> bool:
    return word[0].lower() in _SHOUTED and not _is_code(word)


def _is_code(word: re.Match[str]) -> bool:
    return word.string.count("`", 0, word.start()) % 2 == 1


def polish(text: str) -> str:
    """Mend the punctuation and spelling of speech."""
    for pattern, plain in _POLISH:
        text = pattern.sub(plain, text)
    return _ACRONYM.sub(lambda word: word[0] if _is_code(word) else word[1].upper() + word[2], text)


def sentence(text: str) -> str:
    """With a capital and a full stop. A name such as `pnpm-lock.yaml` or `iOS` keeps its case."""
    first = text.split()[0].rstrip(",")
    is_word = first in VERBS or (first.isalpha() and first.islower())
    return f"{text[0].upper() if is_word else text[0]}{text[1:]}."


def continuing(rule: str) -> str:
    """The sentence without its capital, unless it starts with a name."""
    first = rule.split()[0]
    return rule[0].lower() + rule[1:] if first[1:] == first[1:].lower() else rule
