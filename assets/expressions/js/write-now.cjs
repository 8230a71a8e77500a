const { writeSync } = require('node:fs')

/**
 * Writes all of `data` before it returns, so that what threads and their programs print stays in order.
 * @param {number} descriptor
 * @param {string | Uint8Array} data
 */
function writeNow(descriptor, data) {
  const bytes = Buffer.from(data)
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(descriptor, bytes, done)
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') throw error
    }
  }
}

module.exports = { writeNow }
