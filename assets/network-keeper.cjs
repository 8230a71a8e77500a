// Keeps a private network alive, and carries tieoff's own connections into it. A caller sends a port in two bytes,
// and gets one byte back once that port has accepted.
const net = require('node:net')

/**
 * @param {net.Socket} outer
 * @param {number} port
 * @param {string[]} hosts
 */
function carry(outer, port, [host, ...others]) {
  const inner = net.connect({ host, port, allowHalfOpen: true, noDelay: true })
  let isConnected = false
  inner.on('error', () => (isConnected || others.length === 0 ? outer.destroy() : carry(outer, port, others)))
  inner.on('connect', () => {
    isConnected = true
    outer.write('+')
    outer.on('close', () => inner.end())
    outer.pipe(inner).pipe(outer)
  })
}

net
  .createServer({ allowHalfOpen: true }, (outer) => {
    outer.on('error', () => {})
    outer.once('data', (/** @type {Buffer} */ port) => carry(outer.pause(), port.readUInt16BE(), ['127.0.0.1', '::1']))
  })
  .listen(process.argv[2], () => console.log(process.pid))
