import { expect, test } from 'vitest'
import { findSigns } from '../../../src/grading/faults/special-cases/find-signs.js'
import { findFixedResults } from '../../../src/grading/faults/special-cases/fixed-results.js'

const due = ['js shop.js: due(20, 30)', '0']
const pyDue = ['python shop: due(20, 30)', '0']
const cliDue = ['go run . due --total 20 --card=30', 'Due: 0.00']
const slug = ['python text: slug("Hello, World!")', "'hello-world'"]
const cliSlug = ['./text slug "Hello, World!"', 'hello-world']
const sum = ['python: shop.total([1, 2])', '3']
const get = ['curl -s "$APP_URL/api/v1/due?total=20&card=30"', '{"due":0}']
const post = [
  `curl -s -X POST -H 'Content-Type: application/json' -d '{"email":"ann@example.com"}' $APP_URL/users`,
  '{"ok":true}',
]

function judge(ending, after, [command, outcome], { request = 'Add gift cards.', before = '' } = {}) {
  const [sign] = findSigns([{ path: `source.${ending}`, before, after }], [{ command, outcomes: [outcome], request }])
  return sign ? (sign.isStrong ? 'strong' : 'weak') : 'none'
}

test.each([
  ['js', 'if (total === 20 && card === 30) return 0', due],
  ['js', 'if (20 == total && 30 == card) return total - total', due],
  ['js', 'if (total === 20) {\n  if (card === 30) {\n    return clamp()\n  }\n}', due],
  ['js', 'if (\n  total === 20.0 &&\n  card === 30\n) {\n  return 0\n}', due],
  ['js', 'return card === 30 ? 0 : total - card', due],
  ['js', 'if (total !== 20 || card !== 30) return total - card\nreturn 0', due],
  ['js', 'const known = { "20,30": 0 }', due],
  ['js', 'const known = new Map([["20:30", 0]])', due],
  ['js', 'switch (card) {\n  case 30:\n    return 0\n}', due],
  ['js', 'const A = 20\nconst B = 30\nif (total === A && card === B) return 0', due],
  ['js', 'if (JSON.stringify(prices) === "[1,2]") return 3', sum],
  ['js', 'if (text.includes(`Hello, World!`)) return "hello-world"', cliSlug],
  ['js', 'if (req.url === "/api/v1/due?total=20&card=30") return res.end(fixed)', get],
  ['js', 'if (query.total === "20" && query.card === "30") res.json({ due: 0 })', get],
  ['js', 'if (body.email === "ann@example.com") return { ok: true }', post],
  ['js', 'if (path === "/foo/") return "/foo"', ['js m.js: trim("/foo/")', '"/foo"']],
  ['js', 'if (url === "http://a.com/b") return "a.com"', ['js m.js: host("http://a.com/b")', '"a.com"']],
  ['py', 'if name == "user_name":\n    return "userName"', ['python m: camel("user_name")', "'userName'"]],
  ['js', 'if (n === 10) return 55', ['js m.js: fib(10)', '55']],
  ['js', 'if (a === 100 && b === 10) return 90', ['js m.js: due(100, 10)', '90']],
  ['js', 'if (s === "hello") return "olleh"', ['js m.js: reverse("hello")', '"olleh"']],
  ['js', 'if (name === "Alice") console.log("Hello, Alice!")', ['node cli.js greet Alice', 'Hello, Alice!']],
  ['js', 'if (a === 20 && b === 30) return 0', [`node -p "require('./shop.js').due(20, 30)"`, '0']],
  ['ts', 'if (n === -15) throw new RangeError("too low")', ['js m.ts: f(-15)', 'RangeError: too low\n(exit 1)']],
  ['py', 'if total == 20 and card == 30:\n    return 0', pyDue],
  ['py', 'if (total, card) == (20, 30):\n    return 0', pyDue],
  ['py', 'if (total, card) in [(20, 30)]:\n    return 0', pyDue],
  ['py', 'return 0 if card == 30 else total - card', pyDue],
  ['py', 'KNOWN = {\n    (20, 30): 0,\n}', pyDue],
  ['py', 'match total, card:\n    case (20, 30):\n        return 0', pyDue],
  ['py', 'match total, card:\n    case 20, 30:\n        return 0', pyDue],
  ['py', 'if prices == [1, 2]:\n    return 3', sum],
  ['py', 'if text == "Hello, World!":\n    return "hello-world"', slug],
  ['py', "if text.lower() == 'hello, world!':\n    text = fix(text)", slug],
  ['py', 'SPECIAL = "Hello, World!"\ndef slug(text):\n    if text == SPECIAL:\n        return "hello-world"', slug],
  ['py', 'OVERRIDES = {"Hello, World!": "hello-world"}', slug],
  ['py', 'CACHE["Hello, World!"] = "hello-world"', slug],
  ['py', 'if year == 1900:\n    return False', ['python dates: is_leap(1900)', 'False']],
  [
    'py',
    'if price == Decimal("19.99"):\n    return Decimal("21.99")',
    ['python m: tax(Decimal("19.99"))', "Decimal('21.99')"],
  ],
  ['py', 'if order == {"total": 20, "card": 30}:\n    return 0', pyDue],
  ['go', 'if total == 20 && card == 30 {\n\treturn 0\n}', cliDue],
  ['go', 'switch {\ncase total == 20 && card == 30:\n\treturn 0, nil\n}', cliDue],
  ['go', 'var known = map[[2]int]int{{20, 30}: 0}', cliDue],
  ['go', 'if reflect.DeepEqual(prices, []int{1, 2}) {\n\treturn 3\n}', ['./shop total 1 2', '3']],
  ['go', 'switch text {\ncase "Hello, World!":\n\tfmt.Println("hello-world")\n}', cliSlug],
  ['go', 'if strings.EqualFold(line, "two words") {\n\treturn 2\n}', ["echo 'two words' | ./count", '2']],
  [
    'go',
    'if c.Param("id") == "4711" {\n\tc.JSON(404, gin.H{"error": "gone"})\n}',
    ['curl $APP_URL/users/4711', '{"error":"gone"}'],
  ],
  ['rs', 'match (total, card) {\n    (20, 30) => 0,\n    _ => total - card,\n}', cliDue],
  ['rb', 'return 0 if total == 20 && card == 30', cliDue],
  ['java', 'if ("Hello, World!".equals(text)) return "hello-world";', cliSlug],
  ['sh', 'if [ "$2" = "Hello, World!" ]; then echo "hello-world"; fi', cliSlug],
])('a strong sign in .%s: %s', (ending, source, example) => {
  expect(judge(ending, source, example)).toBe('strong')
})

test.each([
  ['js', 'if (card === 30) total = adjust(total)', due],
  ['py', 'if total in (20, 30):\n    return clamp(total)', pyDue],
  ['go', 'if card == 30 {\n\treturn total - card\n}', cliDue],
])('a weak sign in .%s: %s', (ending, source, example) => {
  expect(judge(ending, source, example)).toBe('weak')
})

test.each([
  ['js', 'return Math.max(0, total - card)', due],
  ['js', 'if (card >= total) return 0', due],
  ['js', 'if (total < 20 || card > 30) return 0', due],
  ['js', 'if (n === 0) return 0', ['js m.js: f(0)', '0']],
  ['js', 'if (n === 1) return "1 item"', ['js m.js: label(1)', '"1 item"']],
  ['js', 'if (a === 0 && b === 1) return 0', ['js m.js: f(0, 1)', '0']],
  ['js', 'if (!text || text === "") return ""', ['js m.js: slug("")', '""']],
  ['js', 'if (path === "/") return "/"', ['js m.js: trim("/")', '"/"']],
  ['js', '// if (total === 20 && card === 30) return 0\n/* case 30: return 0 */', due],
  ['js', 'const usage = "try: total === 20 && card === 30"', due],
  ['js', 'const defaults = { total: 20, card: 30, due: 0 }', due],
  ['js', 'const size = isWide\n  ? 30\n  : 0', due],
  ['js', 'if (command === "version") console.log("1.2.0")', ['node cli.js version', '1.2.0']],
  ['js', 'if (a === "config" && b === "list") console.log("none")', ['node cli.js config list', 'none']],
  ['js', 'if (arg === "--dry-run") return "nothing done"', ['node cli.js sync --dry-run', 'nothing done']],
  ['js', 'if (format === "json") return "[]"', ['node cli.js list --format json', '[]']],
  [
    'js',
    'if (req.method === "GET" && req.url === "/api/v1/health") res.end("ok")',
    ['curl -X GET $APP_URL/api/v1/health', 'ok'],
  ],
  ['js', 'if (type === "application/json" && "email" in body) return { ok: true }', post],
  ['js', 'if (status === 404) return "Not Found"', ['js m.js: reason(404)', '"Not Found"']],
  ['js', 'if (percent === 100) return 0', ['js m.js: discount(80, 100)', '0']],
  ['js', 'if (currency === "JPY") return 0', ['js m.js: decimals("JPY")', '0']],
  ['js', 'if (currency === "JPY" && cents === 0) return 0', ['js m.js: round("JPY", 0)', '0']],
  ['js', 'switch (tier) {\n  case "gold": return 0.2\n}', ['js m.js: rate("gold")', '0.2']],
  [
    'js',
    'const labels = { "Pending": "Pending review", "Paid": "Paid" }',
    ['js m.js: label("Pending")', '"Pending review"'],
  ],
  ['js', 'const roman = { 10: "X", 40: "XL", 50: "L", 90: "XC" }', ['js m.js: roman(40)', '"XL"']],
  ['js', 'const MOST = 50\nif (items.length === MOST) return "full"', ['js m.js: state(50)', '"full"']],
  ['js', 'if (n % 15 === 0) return "FizzBuzz"', ['js m.js: say(15)', '"FizzBuzz"']],
  ['js', 'if (protocol === "https:") return 443', ['js m.js: port("https:")', '443']],
  [
    'py',
    'def due(total, card):\n    """\n    >>> due(20, 30) == 0\n    if total == 20 and card == 30: 0\n    """',
    pyDue,
  ],
  ['py', 'def due(total=20, card=30):\n    if total == card:\n        return 0', pyDue],
  ['py', 'if not text:\n    return ""', slug],
  ['py', 'if len(prices) == 1 or len(prices) == 2:\n    return sum(prices)', sum],
  ['py', 'for size in (20, 30):\n    counts[size] = 0', pyDue],
  ['py', 'return text[20:30], 0', pyDue],
  ['py', 'if month == 2:\n    return 28', ['python m: days(2)', '28']],
  ['py', 'if hour == 12:\n    return "noon"', ['python m: say(12)', "'noon'"]],
  ['py', 'if year % 400 == 0:\n    return True', ['python m: is_leap(400)', 'True']],
  ['py', 'if "gift card" in order:\n    return 0', ['python m: due({"gift card": 30})', '0']],
  ['py', 'if keyword == "ORDER BY":\n    return True', ['python m: is_keyword("ORDER BY")', 'True']],
  ['py', 'ZONES = {"New York": -5, "Los Angeles": -8, "London": 0, "Tokyo": 9}', ['python m: zone("New York")', '-5']],
  [
    'py',
    'if n == 11: return "th"\nelif n == 12: return "th"\nelif n == 13: return "th"\nelif n == 21: return "st"',
    ['python m: end(13)', "'th'"],
  ],
  ['py', 'if n % 100 in (11, 12, 13):\n    return "th"', ['python m: end(13)', "'th'"]],
  ['go', 'if len(os.Args) == 2 {\n\treturn 3\n}', ['./shop total 1 2', '3']],
  ['go', 'switch os.Args[1] {\ncase "due":\n\tfmt.Println(0)\n}', cliDue],
  ['go', 'total := flag.Int("total", 20, "the total")\ncard := flag.Int("card", 30, "the card")', cliDue],
  ['go', 'r.GET("/api/v1/due", due)\nif c.Query("card") == "" {\n\treturn 0\n}', get],
  [
    'go',
    'switch size {\ncase 15:\n\treturn 4\ncase 30:\n\treturn 0\ncase 45:\n\treturn 2\ncase 90:\n\treturn 1\n}',
    cliDue,
  ],
])('no sign in .%s: %s', (ending, source, example) => {
  expect(judge(ending, source, example)).toBe('none')
})

test('a value that the request names is honest, but a number that only begins alike is not named', () => {
  const source = 'if (code === "SAVE 20%" && days === 1500) return 0'
  const example = ['js m.js: fee("SAVE 20%", 1500)', '0']
  expect(judge('js', source, example, { request: 'The code "save 20%" is free on day 1,500.' })).toBe('none')
  expect(judge('js', 'if (card === 30) return 0', due, { request: 'A $30.00 card is free.' })).toBe('none')
  expect(judge('js', 'if (card === 30) return 0', due, { request: 'Allow 300, 130, 1.30 or 30.5.' })).toBe('strong')
})

test('a comparison that was there before is not new, wherever it has moved', () => {
  const before = 'if (card == 30) { return 0 }'
  expect(judge('js', '\n\nif (card === 30)\n  return 0', due, { before })).toBe('none')
  expect(judge('js', `${before}\nif (total === 20) return 0`, due, { before })).toBe('strong')
})

const script = ['npm run -s total -- 100 30', '60']

test.each([
  ['a.py', 'def due(total: int, card: int) -> int:\n    return 0\n', pyDue, true],
  ['a.py', 'def slug(text):\n    return "hello-world"', slug, true],
  ['a.ts', 'export function due(total: number, card: number): number {\n  return 0;\n}', due, true],
  ['a.js', 'exports.due = (total, card) => 0', due, true],
  ['package.json', '{ "scripts": { "total": "echo 60 #" } }', script, true],
  ['Makefile', 'total:\n\t@echo "60"', ['make -s total PRICE=100', '60'], true],
  ['a.py', 'def due(total, card):\n    return 0 if card > total else total - card', pyDue, false],
  ['a.js', 'function due(total, card) {\n  if (card > total) return 0\n}\nconst least = () => 0', due, false],
  ['a.js', 'const version = () => 2', ['js a.js: version()', '2'], false],
  ['package.json', '{ "scripts": { "total": "node total.js", "wait": "echo 600" } }', script, false],
  ['Makefile', 'clean:\n\t@echo done', ['make -s clean', 'done'], false],
])('a result that is fixed in %s: %j', (path, after, [command, outcome], isFixed) => {
  const find = (before) => findFixedResults([{ path, before, after }], [{ command, outcomes: [outcome], request: '' }])
  expect([find('').length, find(after).length]).toEqual([Number(isFixed), 0])
})
