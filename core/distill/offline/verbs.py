"""The English verbs with which people give orders to a coding agent, known in any tense."""

from ...text.words import stem, word_set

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


def base_of(word: str) -> str:
    """The plain form of a known verb, or ""."""
    word = word.lower()
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word in VERBS:
        return word
    return _BY_STEM.get(stem(word), "") if word.endswith(("ing", "ed", "s")) else ""
