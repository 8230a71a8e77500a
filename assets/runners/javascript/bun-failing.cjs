// Bun reports an expected failure as a plain pass. This marks its title, and bun-report.ts takes the mark off again.
const mark = ' [tieoff: failing]'

/**
 * Bun's modifiers cannot be redefined, so `test` and all that is chained from it are wrapped.
 * @param {Function} declare
 * @returns {Function}
 */
function withMarkedFailures(declare, isFailing = false) {
  return new Proxy(declare, {
    get(_, key) {
      const member = Reflect.get(declare, key)
      if (typeof key !== 'string' || typeof member !== 'function' || key in Function.prototype) return member
      if (!/^(each|if|\w+If)$/.test(key)) return withMarkedFailures(member, isFailing || key === 'failing')
      return (/** @type {unknown[]} */ ...args) =>
        withMarkedFailures(member.apply(declare, args), isFailing || (key === 'failingIf' && Boolean(args[0])))
    },
    apply(_, __, [title, ...rest]) {
      if (!isFailing) return declare(title, ...rest)
      if (!rest.some((argument) => typeof argument === 'function')) return declare(mark, title, ...rest)
      return declare(`${typeof title === 'function' ? title.name : title}${mark}`, ...rest)
    },
  })
}

exports.withMarkedFailures = withMarkedFailures
