// How people mark tasks, and what they call the headings that are not tasks.

export const checkbox = /^\[([ xX✓✔~/-]?)\](?![([:])\*?\s*/
export const leadingId =
  /^(\*\*|\[)?(?:(?:task|step|story|ticket|issue) #?(\d+(?:\.\d+)*)|(T-?\d+[a-z]?|[A-Z]{2,}-\d+(?=[:\]*]| [-–—] )|\d+(?:\.\d+)+|#\d+|\d+(?=[.):])))(?:[.):]?(\*\*|\])[.):]?|[.):])?\s+(?:[-–—]\s+)?/i
export const groupName =
  /^\P{L}*((phase|sprint|milestone|week|epic|release|version|v|p) ?\d|(phase|sprint|milestone|epic)( \w+)?:|(to[ -]?do|backlog|tasks|now|next|later|doing|in progress|open|bugs|features|chores|ideas|(high|medium|low)( priority)?)\P{L}*$)/iu
export const asideName =
  /^\P{L}*(notes?|overview|introduction|background|context|summary|goals?|non-goals|out of scope|references|(table of )?contents|legend|open questions)\P{L}*$/iu
/** A section that says how to work, and is no task. */
export const rulesName =
  /^\P{L}*((general|ground|house|project|shared|global|coding|code|technical|important|agent|implementation|set-?up|dev|development|testing|team|repo) )?(rules|conventions|constraints|guidelines|instructions|principles|standards|style( guide)?|assumptions|glossary|tech stack|context|notes|about|how (to|we) work|before you (start|begin)|read (me |this )?first|keep in mind)( (for|to) ((the|all|every|each) )?(agents?|tasks?|tickets?)| (and|&) (rules|conventions|constraints|guidelines|context|notes))?\P{L}*$/iu
export const detailName =
  /^\P{L}*(acceptance( criteria)?|done when|definition of done|steps to reproduce|description)\P{L}*$/iu

export const doneName = /^\P{L}*definition of done\P{L}*$/iu

export const imperative =
  /^\P{L}*(add|allow|build|change|create|delete|fix|handle|implement|let|make|migrate|move|refactor|remove|rename|replace|show|support|update|upgrade|use|validate|write) \S/iu
