import { total } from './src/total.js'

const words = process.argv.slice(2)
const flag = words.find((word) => word.startsWith('--'))
console.log(flag ? `Unknown option ${flag}` : total(words.map(Number)))
