require "json"
require "openssl"

# Returns the event, or raises ArgumentError. `headers` is looked up by lower-case name.
def verify(body, headers, secret)
  id, timestamp, signatures = %w[id timestamp signature].map do |name|
    (headers["webhook-#{name}"] || headers["svix-#{name}"]).to_s
  end
  unless timestamp.match?(/\A\d{1,12}\z/) && (Time.now.to_i - timestamp.to_i).abs <= 300
    raise ArgumentError, "timestamp missing or outside the tolerance"
  end

  encoded_key = secret.strip.delete_prefix("whsec_")
  key = (encoded_key + "=" * (-encoded_key.size % 4)).unpack1("m0")
  raise ArgumentError, "secret missing or truncated" if key.bytesize < 24
  digest = OpenSSL::HMAC.digest("SHA256", key, "#{id}.#{timestamp}.".b + body.b)
  expected = "v1,#{[digest].pack("m0")}"
  unless signatures.split.any? { |token| OpenSSL.secure_compare(token, expected) }
    raise ArgumentError, "no signature matches"
  end
  JSON.parse(body.dup.force_encoding("UTF-8"), max_nesting: false)
end
