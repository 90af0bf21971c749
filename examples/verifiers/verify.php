<?php

// Returns the event, or throws. Pass file_get_contents('php://input') and getallheaders().
function verify(string $body, array $headers, string $secret): array
{
    $headers = array_change_key_case($headers);
    $header = fn ($name) => $headers["webhook-$name"] ?? $headers["svix-$name"] ?? '';
    [$id, $timestamp] = [$header('id'), $header('timestamp')];
    if (!preg_match('/\A\d{1,12}\z/', $timestamp) || abs(time() - (int) $timestamp) > 300) {
        throw new UnexpectedValueException('timestamp missing or outside the tolerance');
    }

    $key = base64_decode(preg_replace('/\Awhsec_/', '', trim($secret)), true);
    if ($key === false || strlen($key) < 24) {
        throw new UnexpectedValueException('secret missing or truncated');
    }
    $expected = 'v1,' . base64_encode(hash_hmac('sha256', "$id.$timestamp.$body", $key, true));
    foreach (explode(' ', $header('signature')) as $token) {
        if (hash_equals($expected, $token)) {
            return json_decode($body, true, flags: JSON_THROW_ON_ERROR | JSON_BIGINT_AS_STRING);
        }
    }
    throw new UnexpectedValueException('no signature matches');
}
