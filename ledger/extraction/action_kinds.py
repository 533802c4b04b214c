"""The kind of a statement's action. Only its verbs and what they act on count: a mention is no deed."""

import re

from ledger.acts import ActionKind
from ledger.extraction.verbs import base_form, is_imperative, is_past
from ledger.matching.wording import phrases, words

RISKIEST_FIRST = (
    ActionKind.REFUND,
    ActionKind.CHANGE,
    ActionKind.OTHER,
    ActionKind.INVESTIGATE,
    ActionKind.SEND,
    ActionKind.FOLLOW_UP,
)

VERBS = {
    ActionKind.REFUND: """
        comp compensate credit discount pay rebate recredit refund reimburse repay waive wire
    """,
    ActionKind.CHANGE: """
        activate add adjust alter amend apply block book bump cancel change charge clear close configure
        convert correct deactivate decrease deduct delete deploy disable downgrade edit enable enrol enroll
        erase exchange extend fix freeze grant implement increase install lift lock lower merge migrate modify
        move patch pause postpone provision purge reactivate rebook reboot reconfigure reconnect redeploy
        reduce register reinstate release remove rename renew reopen repair replace reroute reschedule reserve
        reset restart restore resume reverse revert revoke roll rollback rotate scale set suspend swap switch
        terminate transfer turn tweak loosen tighten relax throttle override unblock unfreeze unlock
        unsubscribe update upgrade void whitelist wipe withdraw
    """,
    ActionKind.INVESTIGATE: """
        analyse analyze assess audit check compare consider count debug determine diagnose dig double-check
        evaluate examine explore figure find identify inspect investigate locate look measure monitor probe
        proofread query re-check read recheck replicate reproduce research retest review revisit scan search
        see skim study test think trace track triage troubleshoot validate verify watch
    """,
    ActionKind.SEND: """
        attach bring circulate compile copy courier deliver despatch dispatch distribute dm draft e-mail
        email fax forward give mail post prepare present print provide re-email re-send redeliver reissue
        reprint resend reship resubmit send share ship shoot summarise summarize supply upload write
    """,
    ActionKind.FOLLOW_UP: """
        acknowledge advise alert answer apologise apologize ask attend brief call callback chase chat
        clarify communicate confirm consult contact coordinate discuss escalate explain flag follow followup
        inform invite join liaise log meet mention message note notify nudge pass pester phone ping reach
        recap refer relay remind reply report respond ring speak sync talk tell text warn whatsapp
    """,
}
KIND_OF_VERB = {verb: kind for kind, verbs in VERBS.items() for verb in verbs.split()}

# What is handed over or carried out decides the kind of these verbs: "process the refund", "send a voucher".
LIGHT_VERBS = words("""
    add apply approve arrange authorise authorize complete conduct create do drop email file finalise finalize
    finish generate get give grant handle have initiate issue leave mail make offer open organise organize
    perform post proceed process provide pull push put raise release request return run schedule send set ship
    sort start submit take transfer
""")
NOUNS = {
    ActionKind.REFUND: """
        cashback cheque compensation coupon credit deposit difference discount dollar euro funds money
        payment payout pound rebate refund reimbursement return voucher waiver
    """,
    ActionKind.CHANGE: """
        access cancellation change deployment downgrade exchange extension fix hotfix migration limit quota
        threshold timeout modification patch permission rollback swap upgrade
    """,
    ActionKind.INVESTIGATE: """
        analysis audit check diagnostic inquiry investigation log look review search test trace
    """,
    ActionKind.SEND: """
        agenda brochure certificate confirmation contract copy deck detail document draft email estimate
        figure form instruction invoice label letter link list paperwork photo presentation proposal quote
        receipt recording report roadmap slide statement summary
    """,
    ActionKind.FOLLOW_UP: """
        answer bug call call-back callback case chat complaint decision demo escalation feedback follow-up
        heads-up issue line meeting message note notification reminder reply response ring shout text ticket
        update word
    """,
}
KIND_OF_NOUN = {noun: kind for kind, nouns in NOUNS.items() for noun in nouns.split()}

CONFERRING = words("give provide ship")
"""To give access or ship a fix is a change, though to send a patch is not."""

PERSON = r"(?:you|me|us|them|him|her|everyone|the (?:customer|client|team|caller))"
AMOUNT = r"(?:[$£€] ?\d|\d[\d,.]{0,12} ?(?:%|(?:dollars|euros|pounds|usd|eur|gbp)\b))"
IDIOMS = {
    ActionKind.REFUND: rf"""
        (?:reverse|remove|cancel|drop|void|take|knock|write|return)(?: (?!about|of|for|with)\S+){{0,4}}?
        \s(?:charges?|fees?|{AMOUNT}\S*)(?: (?:off|from|on|to|for)|$) | write (?:\S+ ){{0,3}}off
        | cover (?:the|your) (?:\w+ )?(?:costs?|fees?|charges?) | (?:send|mail|cut|write) (?:you )?a check$
        | (?:give|send|put|get)(?: \S+){{0,3}}? (?:money|funds|{AMOUNT}\S*) back
    """,
    ActionKind.OTHER: r"look after | see to(?! it that)",
    ActionKind.INVESTIGATE: r"""
        (?:go|run) (?:through|over) | keep (?:an?|my) (?:\w+ )?(?:eye|watch) | keep tabs | get to the bottom
        | work out | pull up | stay on top | keep (?:monitoring|watching|checking|looking|digging)
    """,
    ActionKind.SEND: r"""
        (?:put|pull) together | draw up | dig (?:\S+ ){0,4}out | (?:pop|put|get|drop) .{1,60} in the (?:post
        |mail)
        | (?:have|get) .{1,60} ready | drop (?:\S+ ){0,4}(?:off|round|by)
    """,
    ActionKind.FOLLOW_UP: rf"""
        (?:get|come|circle|loop|write) back | (?:get|be|keep|stay) in (?:touch|contact)
        | let (?:\S+ ){{1,4}}know
        | keep (?:\S+ ){{1,3}}(?:posted|updated|informed|in the loop) | touch base | catch up
        | check (?:in|back)
        | update(?: {PERSON}(?!'s)| (?:the|this) (?:ticket|thread|case)| (?:on|about|here)|$) | loop
        | revert(?:$| (?:to you|with|back|on)) | (?:raise|take|bring) .{{1,60}} with | raise (?:it|this|that)
        | hand .{{0,40}}(?:over|to) | walk \w+ through | see you | make a note | connect you
        | keep (?:\S+ ){{1,2}}open
        | (?:transfer|refer|put|route|assign) (?:(?:{PERSON}|it|this|(?:the|this|your) \w+) )?
        (?:through |over )?
        to (?:an?|our|the) (?:\w+ ){{0,2}}(?:agent|team|specialist|colleague|manager|supervisor|department)
    """,
}
IDIOM_PATTERNS = {kind: phrases(rf"(?:{idiom})(?!\w)") for kind, idiom in IDIOMS.items()}

STEP = re.compile(r"[,;] (?:and |then )*| (?:and|then|or|&) (?:then |also )?")
TOKEN = re.compile(r"[\w$£€%'’-]+(?:[.,]\d+)*")
DELEGATION = re.compile(r"(?:have|get|ask|tell|make sure|ensure|see to it|arrange for)\b(?: that)? ")
OBJECT_ENDS = words("""
    about across after as at because before by concerning confirming covering explaining for from if in into
    of on once onto over regarding showing so that to via when whether which with
""")
DETERMINERS = words("a an the our your my their his her this that")
AFTER_A_VERB = DETERMINERS | words("it them you him any all both back up out everything")
LONGEST_STATEMENT = 500


def action_kind(statement: str) -> ActionKind:
    """The riskiest kind among the steps of an imperative statement. What follows a colon only explains."""
    said = " ".join(statement[:LONGEST_STATEMENT].partition(": ")[0].lower().split()).rstrip(".!")
    first, *rest = STEP.split(said)
    verb = first.partition(" ")[0]
    lead = _step_kind(first) if is_imperative(verb) or verb in KIND_OF_VERB or "-" in verb else None
    kinds = {lead or ActionKind.OTHER, *(_later_step_kind(first, step) for step in rest)}
    return next(kind for kind in RISKIEST_FIRST if kind in kinds)


def _later_step_kind(first: str, step: str) -> ActionKind | None:
    if " how to " in first:
        return None
    mentions = not OBJECT_ENDS.isdisjoint(first.split()[2:])
    verb, following, *_ = [*step.split(), "", ""]
    # After "the policy on refunds and", "exchange rules" is a mention, but "exchange it" is a step.
    if is_imperative(verb) and (following in AFTER_A_VERB or not (mentions or verb in KIND_OF_NOUN)):
        return _step_kind(step)
    # A second object shares the first verb: "send the label and a refund".
    shared = first.partition(" ")[0]
    if shared in LIGHT_VERBS and not mentions:
        return _step_kind(f"{shared} {step}")
    return _step_kind(step) if is_imperative(verb) and not mentions else None


def _step_kind(step: str) -> ActionKind | None:
    tokens = TOKEN.findall(step)
    if not tokens:
        return None
    idiom = next((kind for kind, pattern in IDIOM_PATTERNS.items() if pattern.match(step)), None)
    verb = base_form(tokens[0]) or tokens[0]
    by_verb = KIND_OF_VERB.get(verb)
    by_object = _object_kind(tokens[1:]) if verb in LIGHT_VERBS or verb == "book" else None
    if by_verb is ActionKind.SEND and by_object is not ActionKind.REFUND and verb not in CONFERRING:
        by_object = by_object if by_object is ActionKind.FOLLOW_UP else None
    if ActionKind.REFUND in (idiom, by_verb):
        return ActionKind.REFUND
    return idiom or _delegated_kind(step) or by_object or by_verb


def _delegated_kind(step: str) -> ActionKind | None:
    """The kind of what someone else is to do: "have billing refund it", "make sure the plan is changed"."""
    if not (opening := DELEGATION.match(step)):
        return None
    tokens = TOKEN.findall(step[opening.end() :])[:12]
    asks = step.startswith(("ask", "tell"))
    for position, word in enumerate(tokens[1:], 1):
        before = tokens[position - 1]
        if word in OBJECT_ENDS - {"to", "from", "in"}:
            break
        if before in DETERMINERS or (asks and before != "to") or not (verb := base_form(word)):
            continue
        if is_past(word) and verb != word:
            return _step_kind(" ".join([verb, *tokens[:position]]))
        if kind := _step_kind(" ".join([verb, *tokens[position + 1 :]])):
            return kind
    return None


def _object_kind(tokens: list[str]) -> ActionKind | None:
    """The kind of the object's head noun, so that a "refund confirmation" is a confirmation."""
    phrase: list[str] = []
    for word in tokens:
        if word in OBJECT_ENDS and phrase:
            break
        if word not in (
            *OBJECT_ENDS,
            "you",
            "me",
            "us",
            "up",
            "out",
            "back",
            "through",
            "ready",
            "right",
            "straight",
        ):
            phrase.append(word)
    text = " ".join(phrase)
    if re.search(rf"(?:gift card|store credit|credit note|refund request|{AMOUNT}\S*)$", text):
        return ActionKind.REFUND
    nouns = [
        word for word in phrase if word not in ("request", "process") and not any(map(str.isdigit, word))
    ]
    head = nouns[-1] if nouns else ""
    return KIND_OF_NOUN.get(head) or KIND_OF_NOUN.get(head.removesuffix("s"))
