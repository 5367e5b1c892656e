package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

// The variables of a command's environment that the daemon takes over, since a service has another.
var (
	// SettingVariables are stored with the remote.
	SettingVariables = []string{
		"AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3",
		"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CA_BUNDLE", "AWS_EC2_METADATA_DISABLED",
	}
	// SecretVariables are only ever held in memory.
	SecretVariables = []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
)

// ErrCredentials is matched when there are none, or the storage refuses them.
var ErrCredentials = errors.New("renew them in ~/.aws, or run `aforesaid remote sync` in a shell that has good ones")

const listTimeout, transferTimeout = 30 * time.Second, 10 * time.Minute

type bucket struct {
	client *s3.Client
	// prefix ends in a slash.
	name, prefix string
}

func openBucket(ctx context.Context, address string, variables map[string]string) (Storage, error) {
	name, prefix, _ := strings.Cut(address, "/")
	if name == "" || strings.ContainsAny(address, "?@:") {
		return nil, errors.New("the address must be like s3://bucket/prefix; set AWS_ENDPOINT_URL for a server other than Amazon's")
	}
	options, err := loadOptions(variables)
	if err != nil {
		return nil, err
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("the AWS settings cannot be used: %w", err)
	}
	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("there are no usable AWS credentials (%v); %w", err, ErrCredentials) //nolint:errorlint // only one cause is for matching
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		if endpoint := cmp.Or(variables["AWS_ENDPOINT_URL_S3"], variables["AWS_ENDPOINT_URL"]); endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		// Other servers seldom have a host name for each bucket, or Amazon's newer checksums. age checks the content.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
	})
	return &bucket{client, name, strings.TrimPrefix(path.Join(prefix, top), "/") + "/"}, nil
}

func loadOptions(variables map[string]string) ([]func(*config.LoadOptions) error, error) {
	options := []func(*config.LoadOptions) error{
		config.WithLogger(logging.Nop{}), config.WithRetryMaxAttempts(2), config.WithDefaultRegion("us-east-1"),
		config.WithRegion(cmp.Or(variables["AWS_REGION"], variables["AWS_DEFAULT_REGION"])), config.WithSharedConfigProfile(variables["AWS_PROFILE"]),
	}
	if file := variables["AWS_CONFIG_FILE"]; file != "" {
		options = append(options, config.WithSharedConfigFiles([]string{file}))
	}
	if file := variables["AWS_SHARED_CREDENTIALS_FILE"]; file != "" {
		options = append(options, config.WithSharedCredentialsFiles([]string{file}))
	}
	if file := variables["AWS_CA_BUNDLE"]; file != "" {
		bundle, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
		}
		options = append(options, config.WithCustomCABundle(bytes.NewReader(bundle)))
	}
	if strings.EqualFold(variables["AWS_EC2_METADATA_DISABLED"], "true") {
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	if id := variables["AWS_ACCESS_KEY_ID"]; id != "" && variables["AWS_PROFILE"] == "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, variables["AWS_SECRET_ACCESS_KEY"], variables["AWS_SESSION_TOKEN"])))
	}
	return options, nil
}

// explain puts the storage's refusals in words.
func (b *bucket) explain(err error) error {
	refusal, refused := errors.AsType[smithy.APIError](err)
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case !refused:
		if operation, ok := errors.AsType[*smithy.OperationError](err); ok {
			err = operation.Err
		}
		return fmt.Errorf("the storage cannot be reached (%w); check the network and the endpoint", err)
	}
	switch code := refusal.ErrorCode(); code {
	case "NoSuchKey":
		return ErrGone
	case "NoSuchBucket":
		return fmt.Errorf("there is no bucket %q; create it first", b.name)
	case "ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired":
		return fmt.Errorf("the AWS credentials have expired; %w", ErrCredentials)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "AccessDenied":
		return fmt.Errorf("the storage refuses the AWS credentials (%s), which must allow listing, reading, writing and deleting; %w", code, ErrCredentials)
	case "RequestTimeTooSkewed":
		return errors.New("the storage refuses requests because this machine's clock is wrong; set the clock")
	case "PermanentRedirect", "AuthorizationHeaderMalformed":
		return fmt.Errorf("the bucket %q is in another region; add the remote again with AWS_REGION set", b.name)
	}
	return fmt.Errorf("the storage refused a request (%s: %.200s)", refusal.ErrorCode(), refusal.ErrorMessage())
}

// Create has nothing to do: a bucket is its owner's to make.
func (*bucket) Create(context.Context) error { return nil }

func (b *bucket) List(ctx context.Context) (files []File, err error) {
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &b.prefix}); pages.HasMorePages(); {
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		page, err := pages.NextPage(ctx)
		cancel()
		if err != nil {
			return nil, b.explain(err)
		}
		for _, object := range page.Contents {
			files = append(files, File{strings.TrimPrefix(aws.ToString(object.Key), b.prefix), aws.ToInt64(object.Size)})
		}
	}
	return files, nil
}

func (b *bucket) Get(ctx context.Context, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: new(b.prefix + name)})
	if err != nil {
		return nil, b.explain(err)
	}
	defer object.Body.Close()
	content, err := io.ReadAll(io.LimitReader(object.Body, MaxFile+1))
	if len(content) > MaxFile {
		return nil, ErrTooLarge
	}
	return content, b.explain(err)
}

func (b *bucket) Put(ctx context.Context, name string, content []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: new(b.prefix + name), Body: bytes.NewReader(content)})
	return b.explain(err)
}

func (b *bucket) Delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: new(b.prefix + name)})
	if err = b.explain(err); errors.Is(err, ErrGone) {
		return nil
	}
	return err
}
