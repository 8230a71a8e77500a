import type { Declaring } from './declaring.js'

export function declareAudit(_: Declaring): void {}
