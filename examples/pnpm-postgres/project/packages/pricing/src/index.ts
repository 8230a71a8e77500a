export interface Line {
  cents: number
  quantity: number
}

export function total(lines: Line[]): number {
  return lines.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0)
}
