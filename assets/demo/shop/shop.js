import { total } from './src/total.js'

console.log(total(process.argv.slice(2).map(Number)))
