// The phrases by which a message is read as a question. Each is matched against one sentence of plain words.

const anyOf = (...patterns: string[]) => new RegExp(patterns.join('|'), 'iu')

const decision = '(decisions?|answers?|input|guidance|clarification|confirmation|direction|go-ahead|call|choice)'
const decide = '(decide|choose|pick|confirm|clarify|specify|answer|advise|tell me|let me know)'
const goOn = '(go (on|further|ahead)|continue|proceed|finish|complete|implement|start)'
const cannot = "(can ?not|can't|could ?n[o']t|am unable to|won't)"

/** What the brief asks for. */
export const marker = /^QUESTIONS? ?:(?! ?(none|n\/a|no questions?)\W*$)/
export const markerAsWritten = /^([ \t#-]*)([*_`]*)QUESTIONS? ?[*_`]*:\2\s*/m

/** Also as in Chinese, Japanese, Arabic, Amharic, Greek, Armenian and French. */
export const questionMark = /[^\s?][?？؟፧\u037e][?!)'»」]*$|\p{Script=Greek};$|՞|\p{L} \S+ \?$/u

/** It says that it needs a decision, which is enough by itself. */
export const needsDecision = anyOf(
  `(^|\\b(I|we)('ll| will| still| just| do| now| first| really)* )need ((a|an|one|two|some|your|more) (\\w+ )?)?${decision}(?= ?[.:,;—–-]|$| (from|on|about|before|to|here|first|for|regarding|as)\\b)`,
  `\\b(I|we)('ll| will| still| just| do| now| first)* need (to know (which|whether)|(you|someone|a person) to ${decide})\\b`,
  `\\b(needs?|requires?|waits? for|waiting (for|on)|awaiting|blocked on|depends on) (your ${decision}|(an?|one) ${decision} from you)\\b`,
  `^((a|one|your) )?${decision} (is )?(needed|required)( ?[.:]|$| (before|from|on)\\b)`,
  `\\b(I|we|but|and) ${cannot} .{0,80}\\b(without (knowing|(an?|your) ${decision})|until (you|I know))\\b`,
  `\\bI('m| am) (blocked|waiting) (on|for|by) (a|an|one) ${decision}\\b`,
)

/** It says that it has stopped. With a question, that is as good as saying that it needs the answer. */
export const hasStopped = anyOf(
  `\\bbefore I (can )?(${goOn}|change|make|write|touch|do)\\b|\\bbefore (going on|continuing|proceeding)\\b`,
  `\\b(I|we|but|and) ${cannot} ${goOn}\\b|\\bto (go on|continue|proceed|finish)[,:]`,
  "\\bI('m| am) (blocked|stuck)\\b|\\bI('ve| have)? (stopped|paused) (here|there|at|before|because|short|until)\\b",
  `\\b(once|when|after) (you ${decide}|I know)\\b|\\bI('ll| will) (then )?(finish|continue|do the rest)\\b`,
  '\\b(the rest|the remaining \\w+|what remains) (depends|needs|waits|is blocked)\\b',
)

/** It says that something is left, which may lie outside the request: "I haven't touched the docs yet". */
export const hasWorkLeft = anyOf(
  '\\bso far\\b|\\bnot (yet )?(done|finished|implemented)\\b|\\bI need to know\\b',
  "\\bI (have ?n[o']t|did ?n[o']t) (yet )?(implement|finish|start)|\\bI have ?n[o']t .{0,80}\\byet\\b",
)

/** It asks, though it has no question mark. */
export const askWithoutMark = anyOf(
  '^(please|kindly) (decide|choose|pick|clarify|specify|advise|tell me|confirm (which|whether|how|what))\\b',
  '^(please )?(tell me|let me know) (which|what|how|where|whether .* or)\\b(?! (you think|it goes))',
  '^((should|shall) (I|we)|do you want)\\b',
)

/** It asks the reader to choose, which finished work has no need to do. */
export const choice = anyOf(
  '\\b(which|what|how|where)\\b.{0,120}\\b(should|shall|do you|would you|you (want|prefer|mean))\\b',
  '\\b(should|shall|do you|would you|did you)\\b.{0,200}\\bor\\b|^(questions? ?: )?(which|is|are)\\b.{0,200}\\bor\\b',
  '^questions? ?:|^please (decide|choose|pick|clarify|tell me)\\b',
)

/** It offers more, or asks for a review. */
export const offer = anyOf(
  '^(?!.*\\b(which|what|how|where)\\b.{0,60}\\b(do|would) you\\b).*\\b(want|like|need) me to\\b',
  '\\b(should|shall|can|may) (I|we) (also|now|commit|push|open|go ahead)\\b|\\b(too|as well|next)\\?$',
  '(^|[:,;—–] )((shall|should) I|would you (also )?like|do you (also )?want)\\b(?!.*\\bor\\b)',
  '\\b(look|sound)s? (good|right|ok|okay)\\b|\\bis (that|this) (ok|okay|all right|what you)\\b',
  '\\bmakes? sense\\b|\\bwhat do you think\\b',
)

/** Never a question, whatever else the message says. */
export const pleasantry = anyOf(
  '\\b(any|some)thing (else|more) (I|you|to|that)\\b|^(need |is there )?anything else\\b|\\bany (other )?questions\\b',
)

export const selfAnswer =
  /^(yes|no|nope|not quite|because|it turn(s|ed) out|turns out|answer|A)( ?[,.:!—–]| (it|the|that)\b|$)/i
export const explanatory =
  /^((so|but|and),? )?(why\b(?!.*\b(you|should)\b)|what('s| was| has| went)? (changed|wrong|happened|new)\b|how (does|did) (it|this|that|I)\b|the (cause|reason|fix|result|catch)\b)/i

/** It has gone on under an answer of its own. */
export const decidedItself = anyOf(
  "\\bI('ve| have)? (assumed|chose|chosen|picked|opted|decided|went with|gone with|defaulted)\\b|\\bfor now\\b|^assumptions? ?:",
)

export const declaresDone = anyOf(
  '^(all )?(done|finished|complete)( ?[.!:,;—–-]|$)|^(the |this |that )?(work|task|request|ticket|feature|change|fix|implementation|everything|it) is (now )?(done|complete|finished|implemented|in place)\\b',
)

/** Why nothing had to change. */
export const needsNoChange = anyOf(
  '\\balready\\b|\\bno (\\w+ )?changes? (is |are |was |were )?(needed|necessary|required)|\\bnothing (to|needs|needed)\\b|\\btests (all |still )?pass',
)
