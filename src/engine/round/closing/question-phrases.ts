// The phrases by which a message is read as a question. Each is matched against one sentence of plain words.

const anyOf = (...patterns: string[]) => new RegExp(patterns.join('|'), 'iu')

const decision = '(decisions?|answers?|reply|guidance|clarification|direction|go-ahead|call)'
// A program asks its users for these too.
const response = `(${decision}|input|confirmation|choice|information|details)`
const decide = '(decide|choose|pick|confirm|clarify|specify|answer|advise|tell me|let me know)'
const goOn = '(go (on|further|ahead)|continue|proceed|finish|complete|implement|start(?! (the|a|it)\\b))'
const cannot = "(can ?not|can't|could ?n[o']t|am unable to|won't)"
const awaits = '(needs?|requires?|waits? for|waiting (for|on)|awaiting|blocked on|depends on)'

/** What the brief asks for, as agents vary it. */
export const marker = /^\W*QUESTIONS?( #?\d+| for you)? ?([:\]]|[-–—] |$)/
export const markerAsWritten = /^([ \t#-]*)([*_`]*)QUESTIONS? ?[*_`]*:\2\s*/m

/** What an agent writes after a marker that it has no use for. */
export const none =
  /^\W*(none|n\/a|nothing|no (\w+ )?(questions?|assumptions?))( (was|were|made|needed|blocking|remaining|at this time|for now))* ?($|[.,;:!()—–-])/i

/** Also as in Chinese, Japanese, Arabic, Amharic, Greek, Armenian and French. */
export const questionMark = /[^\s?][?？؟፧\u037e][?!)'»」]*$|\p{Script=Greek};$|՞|\p{L} \S+ \?$/u

/** It says that it needs a decision, which is enough by itself. */
export const needsDecision = anyOf(
  `(^|\\b(I|we)('ll| will| still| just| do| now| first| really)* )need ((a|an|one|two|some|your|more) (\\w+ )?)?${response}(?= ?[.:,;—–-]|$| (from|on|about|before|to|here|first|for|regarding|as)\\b)`,
  `\\b(I|we)('ll| will| still| just| do| now| first)* need (to know (which|whether)|(you|someone|a person) to ${decide})\\b`,
  `\\b${awaits} (your ${decision}|(an?|one) ${response} from you)\\b`,
  `(^|\\b(I'm|I am|this|that|which|the rest) )${awaits} your ${response}\\b`,
  `^((a|one|your) )?(${decision} (is )?required|${response} (is )?needed)( ?[.:]|$| (before|from|on)\\b)`,
  `\\b(I|we|but|and) ${cannot} .{0,80}\\b(without (knowing|(an?|your) ${response})|until (you|I know|(that|this|it)('s| is) (settled|decided|answered)))\\b`,
  `\\bI('m| am) (blocked|waiting) (on|for|by) (a|an|one) ${decision}\\b`,
)

/** It says that it has stopped. With a question, that is as good as saying that it needs the answer. */
export const hasStopped = anyOf(
  `\\bbefore I (can )?(${goOn}|change|make|write|touch|do)\\b|\\bbefore (going on|continuing|proceeding)\\b`,
  `\\b(I|we|but|and) ${cannot} ${goOn}\\b|\\bto (go on|continue|proceed|finish)(:|, (I|can|could|please|which|what|should|do)\\b)`,
  "\\bI('m| am) (blocked|stuck)\\b|\\bI('ve| have)? (stopped|paused) (here|there|at|before|because|short|until)\\b",
  `\\b(once|when|after) (you ${decide}|I know)\\b.*\\b(I|we)\\b|\\bI('ll| will) (then )?(${goOn}|do the rest)\\b`,
  "\\b(I|but) (have|did) ?n[o']t (yet )?(implement|finish|start)|\\b(holding|held) off\\b|\\buntil I hear\\b",
  '\\b(the rest|the remaining \\w+|what remains) (depends|needs|waits|is blocked)\\b',
)

/** It says that something is left, which may lie outside the request: "I haven't touched the docs yet". */
export const hasWorkLeft = anyOf(
  '\\bso far\\b|\\bnot (yet )?(done|finished|implemented)\\b|\\bI need to know\\b',
  "\\b(stub|placeholder|partial(ly)?)\\b|\\b(is|are) ?n[o']t (written|implemented|done|wired)\\b",
  "\\bI have ?n[o']t .{0,80}\\byet\\b",
)

/** It asks, though it has no question mark. */
export const askWithoutMark = anyOf(
  '^(please|kindly) (decide|choose|pick|clarify|specify|advise|tell me|provide|paste|share|send|confirm (which|whether|how|what))\\b',
  '^(please )?(tell me|let me know) (which|what|how|where|whether .* or|your (preference|choice|decision))\\b(?! (you think|it goes))',
  '^((should|shall) (I|we)|do you want)\\b',
)

/** Offers are known in English only, so after a change of files a question in another language may well be one. */
export const english =
  /\b(which|what|how|where|when|who|should|shall|can|could|would|do|does|did|is|are|or|please|let me|tell me)\b/i

/** It wants a fact or a choice. A yes or a no is mostly wanted for finished work: "Are you happy with the order?" */
export const wantsMoreThanYes =
  /\b(which|what|how|where|who|or|clarify|provide|specify|paste|tell me|let me know)\b|^(questions? ?:|when\b)/i

/** It says that something is in doubt or in the way. */
export const hasDoubt =
  /\b(but|however|unclear|ambigu\w+|unsure|not sure|contradict\w*|missing|I have (?:n[o']t|.{0,20}questions?)|I haven't)\b|\bdoes ?n[o']t (say|specify)\b/i

/** It asks for leave to do the work itself. */
export const goAhead =
  /\b(I|me to) (now )?(proceed|go ahead|go on|carry on|continue|implement (it|this|that))\b(?! (and|with|to) (\w+ )?(commit|push|open|next|merg))/i

/** It offers more, or asks for a review. */
export const offer = anyOf(
  '^(?!.*\\b(which|what|how|where)\\b.{0,60}\\b(do|would) you\\b).*\\b(want|like|need) me to\\b',
  '\\b(should|shall|can|may) (I|we) (also|now|commit|push|open|go ahead)\\b|\\b(too|as well|next)(\\?$|, or\\b)',
  '(^|[:,;—–] )((shall|should) I|would you (also )?like|do you (also )?want)\\b(?!.*\\bor\\b)',
  '\\b(look|sound)s? (good|right|ok|okay)\\b|\\bis (that|this) (ok|okay|all right|what you)\\b',
  '\\bmakes? sense\\b|\\bwhat do you think\\b|\\bworks? for you\\b|\\bhow does (it|this|that) look\\b|\\bfeedback\\b',
  "\\bif you('d| would)? (like|want|prefer)\\b",
  '\\b(can|could) you (please )?(try|test|review|verify|take a look|have a look)\\b',
)

/** It asks what to do next, which after finished work is only an offer. */
export const whatNext = /\b(like|want) (me )?to (do|proceed|continue|tackle|work on)\b/i

/** Never a question, whatever else the message says. */
export const pleasantry = anyOf(
  '\\b(any|some)thing (else|more) (I|you|to|that)\\b|^(need |is there )?anything else\\b|\\bany (other )?questions\\b',
)

/** It tells what the product asks its own users. */
export const reportedQuestion =
  /\b(asks?|says|reads|shows|prompts?|link|button|label|heading|title)( (the )?(users?|them|for confirmation))?: /i

/** What stands above a list of the agent's own questions. */
export const leadsQuestions =
  /\b(questions?|clarif|deci[ds]|need|know|confirm|answer|unclear|unsure|not sure|ambigu|open|before|finish|things?|points?|input|you)/i

export const selfAnswer =
  /^(yes|no|nope|not quite|because|it turn(s|ed) out|turns out|answer|A)( ?[,.:!—–]| (it|the|that)\b|$)/i
export const explanatory =
  /^((so|but|and),? )?(why\b(?!.*\b(you|should)\b)|what('s| was| has| went)? (changed|wrong|happened|new|in|included|next)\b|how ((does|did) (it|this|that|I)|to (test|use|run|try|verify))\b|the (cause|reason|fix|result|catch)\b)/i

/** It has gone on under an answer of its own. */
export const decidedItself = anyOf(
  "\\bI('ve| have)? (assumed|chose|chosen|picked|opted|decided|went with|gone with|defaulted)\\b|\\bfor now\\b|^assumptions? ?:",
  '\\bI (left|kept) (it|that|this|them)\\b|\\bin this change\\b|\\b(one-line|easy to) (change|switch)\\b',
  '\\bnon-?blocking\\b|\\bnot (a blocker|blocking)\\b|\\bfollow-up\\b',
)

export const declaresDone = anyOf(
  '^\\W*(all )?(done|finished|complete)( ?[.!:,;—–-]|$)|^(the |this |that )?(work|task|request|ticket|feature|change|fix|implementation|everything|it) is (now )?(done|complete|finished|implemented|in place)\\b',
)

export const testsPass = /\b(tests?|suite)\b.{0,30}\b(pass(es|ed|ing)?|green)\b|\ball (\d+ )?pass|\bX passes\b/i

/** Why nothing had to change. */
export const needsNoChange = anyOf(
  '\\balready\\b(?!.*\\bbut\\b)|\\bno (\\w+ )?changes? (is |are |was |were )?(needed|necessary|required)|\\bnothing (to|needs|needed)\\b|\\btests (all |still )?pass',
)
