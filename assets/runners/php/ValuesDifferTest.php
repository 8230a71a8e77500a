<?php
// The canary. It passes if every false assertion fails, so that it leaves PHPUnit's exit code as it is.

/** @coversNothing */
#[\PHPUnit\Framework\Attributes\CoversNothing]
final class ValuesDifferTest extends \PHPUnit\Framework\TestCase
{
    public function testValuesDiffer()
    {
        $assertions = [
            'assertTrue' => [false], 'assertFalse' => [true], 'assertNull' => [1], 'assertSame' => [1, 2],
            'assertEquals' => [1, 2], 'assertCount' => [1, []], 'assertContains' => [1, [2]],
        ];
        foreach ($assertions as $name => $values) {
            try {
                static::$name(...$values);
            } catch (\PHPUnit\Framework\AssertionFailedError $expected) {
                continue;
            }
            throw new \LogicException("A false $name holds.");
        }
        $this->assertTrue(true);
    }
}
